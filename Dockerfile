# A drop-in for the official mysql image, for linux/amd64 and linux/ppc64le. See docs/packages.md.

ARG BASE=debian:12-slim

# This stage runs on the builder's own CPU, and cross-compiles for the other.
FROM --platform=$BUILDPLATFORM $BASE AS build
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates
WORKDIR /src
COPY . .
ARG TARGETARCH
ARG BUILD_OPTIONS=
RUN --mount=type=cache,target=/root/.cache \
    ./build.sh --arch "$(echo "$TARGETARCH" | sed s/amd64/x86_64/)" --package $BUILD_OPTIONS && \
    mkdir /server && \
    tar --extract --strip-components=1 --directory /server --file dist/packages/*.tar.gz

# --build-context server=DIR puts an unpacked tarball in its place, and nothing is compiled.
FROM scratch AS server
COPY --from=build /server /

# buildah 1.28 would otherwise keep the first stage's platform.
FROM --platform=$TARGETPLATFORM $BASE
# Any user may be given to --user, so the folders that mysqld writes to are open to all.
RUN groupadd --system --gid 999 mysql && \
    useradd --system --uid 999 --gid mysql --home-dir /var/lib/mysql mysql && \
    apt-get update && \
    apt-get install -y --no-install-recommends bzip2 libssl3 tzdata xz-utils zstd && \
    apt-get clean && rm -rf /var/lib/apt/lists/* && \
    install -d /etc/mysql/conf.d /docker-entrypoint-initdb.d && \
    install -d -o mysql -g mysql -m 1777 /var/lib/mysql /run/mysqld && \
    install -d -o mysql -g mysql -m 750 /var/lib/mysql-files && \
    ln -s /usr/local/lib/mysql-power/docker/entrypoint.sh /usr/local/bin/docker-entrypoint.sh
COPY --from=server /LICENSE /opt/mysql-power/
COPY --from=server /lib /opt/mysql-power/lib
COPY --from=server /share /opt/mysql-power/share
# Each client has its own copy of the character sets, so the rarely used ones are left out.
COPY --from=server /bin/mysqld /bin/mysql /bin/mysqladmin /bin/mysqlbinlog /bin/mysqlcheck \
    /bin/mysqldump /bin/mysql_tzinfo_to_sql /bin/my_print_defaults /opt/mysql-power/bin/
COPY packaging/first_start.sh /usr/local/lib/mysql-power/packaging/
COPY docker/*.sh /usr/local/lib/mysql-power/docker/
COPY docker/my.cnf /etc/my.cnf
ENV PATH=/opt/mysql-power/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin

VOLUME /var/lib/mysql
EXPOSE 3306 33060
HEALTHCHECK --interval=10s --timeout=10s --start-period=10m \
    CMD ["/usr/local/lib/mysql-power/docker/health.sh"]
# The entrypoint gives the volume to the user mysql, and then becomes that user.
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["mysqld"]
