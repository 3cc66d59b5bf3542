"""Boots Debian's ppc64el kernel on an emulated POWER8 with two NUMA nodes and no network."""

import shlex
import shutil
import subprocess

from mysql_power_bench import processes
from power.tools import HERE, debian_path, run

# The disk's drivers, in the order in which they load.
MODULES = [
    *("virtio", "virtio_ring", "virtio_pci_modern_dev", "virtio_pci_legacy_dev", "virtio_pci"),
    *("virtio_blk", "crc32c_generic", "crc16", "mbcache", "jbd2", "ext4"),
]
SECONDS = 1800


def host_tools():
    """Debian 13's, as Debian 12's QEMU cannot run the C library as a POWER8."""
    packages = "qemu-system-ppc e2fsprogs cpio"
    return debian_path(f'debian_root qemu-system trixie "$(dpkg --print-architecture)" {packages}')


def tool(path):
    """The command for one of those tools, on its own release's C library."""
    loader = next(host_tools().glob("usr/lib/*-linux-gnu/ld*.so.*"))
    return [loader, "--library-path", loader.parent, host_tools() / path]


def unpack_guest_packages(folder):
    """debian_root would leave out /boot and /bin."""
    state = shlex.quote(str(folder / "apt"))
    packages = "linux-image-powerpc64le busybox-static numactl"
    debian_path(f"download_packages {state} bookworm ppc64el {packages}")
    for package in folder.glob("apt/archives/*.deb"):
        run("dpkg-deb", "--extract", package, folder)


def make_initramfs(packages, folder):
    (folder / "modules").mkdir(parents=True)
    shutil.copy(HERE / "guest_init.sh", folder / "init")
    for program in ("bin/busybox", "usr/bin/numactl"):
        shutil.copy(packages / program, folder)
    for index, module in enumerate(MODULES):
        [path] = packages.glob(f"lib/modules/**/{module}.ko")
        shutil.copy(path, folder / f"modules/{index:02}-{module}.ko")
    names = "".join(f"{path.relative_to(folder)}\n" for path in sorted(folder.rglob("*")))
    archive = folder.with_suffix(".cpio")
    command = [*tool("usr/bin/cpio"), "--quiet", "--create", "--format=newc", "-O", archive]
    subprocess.run(command, input=names, text=True, cwd=folder, check=True)
    return archive


def make_disk(contents):
    """An ext4 image of a folder, to which this adds the libraries that the server was built for."""
    for name in ("lib", "lib64", "usr/lib/powerpc64le-linux-gnu"):
        source, archives = debian_path("ppc64le_root") / name, shutil.ignore_patterns("*.a")
        shutil.copytree(source, contents / name, symlinks=True, ignore=archives)
    image = contents.with_suffix(".ext4")
    run(*tool("usr/sbin/mke2fs"), "-q", "-t", "ext4", "-d", contents, image, "2G")
    return image


def run_in_guest(disk):
    """Runs `disk`/run.sh with that folder as /disk. Returns a copy of /disk/results."""
    with processes.scratch_directory() as work:
        unpack_guest_packages(work / "packages")
        [kernel] = work.glob("packages/boot/vmlinux-*")
        initramfs = make_initramfs(work / "packages", work / "initramfs")
        image = make_disk(disk)
        command = [*tool("usr/bin/qemu-system-ppc64"), "-L", host_tools() / "usr/share/qemu"]
        command += ["-nodefaults", "-no-user-config", "-nic", "none", "-display", "none"]
        command += ["-machine", "pseries", "-cpu", "power8", "-smp", "2,sockets=2", "-m", "2G"]
        for node in "01":
            command += ["-object", f"memory-backend-ram,id=memory{node},size=1G"]
            command += ["-numa", f"node,nodeid={node},cpus={node},memdev=memory{node}"]
        command += ["-drive", f"file={image.name},format=raw,if=virtio,cache=unsafe"]
        command += ["-kernel", kernel, "-initrd", initramfs, "-append", "quiet panic=-1"]
        command += ["-serial", "stdio", "-no-reboot"]
        console = processes.run(command, cwd=image.parent, timeout=SECONDS)
    assert "run.sh succeeded" in console, console
    processes.run([*tool("usr/sbin/debugfs"), "-R", "rdump results .", image], cwd=disk.parent)
    image.unlink()
    return disk.parent / "results"
