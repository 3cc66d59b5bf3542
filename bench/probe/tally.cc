#include "tally.h"

#include <algorithm>

namespace {

constexpr uint64_t kLineBytes = 128;

template <typename Items, typename Write>
void write_list(std::ostream &out, const Items &items, Write write) {
  const char *separator = "";
  out << '[';
  for (const auto &item : items) {
    out << separator;
    write(item);
    separator = ",";
  }
  out << ']';
}

template <typename Numbers>
void write_numbers(std::ostream &out, const Numbers &numbers) {
  write_list(out, numbers, [&](uint64_t number) { out << number; });
}

}  // namespace

void Tally::answered(unsigned thread, bool measured) {
  if (thread >= m_measured.size()) m_measured.resize(thread + 1);
  m_measured[thread] = measured;
}

void Tally::execute(const Actor &actor, Site block, uint64_t instructions) {
  if (!actor.counting) return;
  totals(actor.thread).instructions += instructions;
  if (is_measured(actor.thread)) m_instructions[block] += instructions;
}

void Tally::barrier(const Actor &actor, Site site, Barrier kind) {
  if (!actor.counting) return;
  ++totals(actor.thread).barriers[kind];
  if (is_measured(actor.thread)) ++m_barriers[site][kind];
}

void Tally::access(const Actor &actor, Site site, uint64_t address,
                   unsigned bytes, bool writes) {
  touch(actor, site, address, writes);
  const uint64_t last_line = (address + bytes - 1) / kLineBytes * kLineBytes;
  if (last_line > address) touch(actor, site, last_line, writes);
}

void Tally::touch(const Actor &actor, Site site, uint64_t address,
                  bool writes) {
  const uint64_t start = address / kLineBytes * kLineBytes;
  const auto found = writes ? m_lines.try_emplace(start).first  //
                            : m_lines.find(start);
  if (found == m_lines.end()) return;
  Line &line = found->second;

  const bool holds = line.holders.count(actor.thread);
  const bool others_hold = line.holders.size() > (holds ? 1 : 0);
  const bool transfer = others_hold && (writes || !holds);
  if (transfer && writes) line.holders.clear();
  if (transfer || !holds) line.holders.insert(actor.thread);
  if (!actor.counting) return;

  totals(actor.thread).transfers += transfer;
  totals(actor.thread).upgrades += transfer && holds;
  line.moved |= transfer;
  if (writes) {
    ++line.writes[site];
    line.written_offsets.insert(address - start);
  }
  if (!is_measured(actor.thread)) return;
  line.transfers += transfer;
  if (transfer && !writes) ++line.fetches[site];
  if (writes && line.last_writing_turn != actor.turn) {
    line.last_writing_turn = actor.turn;
    ++line.writing_turns;
  }
}

void Tally::write_json(std::ostream &out) const {
  const auto write_totals = [&](const Totals &totals) {
    out << "{\"instructions\":" << totals.instructions
        << ",\"transfers\":" << totals.transfers
        << ",\"upgrades\":" << totals.upgrades << ",\"barriers\":";
    write_numbers(out, totals.barriers);
    out << '}';
  };
  const auto start_site = [&](Site site) {
    out << '[' << site.first << ',' << site.second << ',';
  };
  const auto write_sites = [&](const std::map<Site, uint64_t> &counts) {
    write_list(out, counts, [&](const auto &entry) {
      start_site(entry.first);
      out << entry.second << ']';
    });
  };

  out << "{\"threads\":"
      << std::count(m_measured.begin(), m_measured.end(), true)
      << ",\"connections\":";
  write_totals(m_connections);
  out << ",\"others\":";
  write_totals(m_others);
  out << ",\"barriers\":";
  write_list(out, m_barriers, [&](const auto &entry) {
    start_site(entry.first);
    write_numbers(out, entry.second);
    out << ']';
  });
  out << ",\"instructions\":";
  write_sites(m_instructions);

  std::vector<uint64_t> shared;
  for (const auto &[address, line] : m_lines)
    if (line.moved && (line.transfers || line.writing_turns))
      shared.push_back(address);
  out << ",\"lines\":";
  write_list(out, shared, [&](uint64_t address) {
    const Line &line = m_lines.at(address);
    out << "{\"address\":" << address << ",\"transfers\":" << line.transfers
        << ",\"writing_turns\":" << line.writing_turns << ",\"offsets\":";
    write_numbers(out, line.written_offsets);
    out << ",\"writes\":";
    write_sites(line.writes);
    out << ",\"fetches\":";
    write_sites(line.fetches);
    out << '}';
  });
  out << "}\n";
}
