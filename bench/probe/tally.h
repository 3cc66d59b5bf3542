// The model: a private cache without a size limit for each thread, and what is
// counted in it. See docs/contention.md.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <ostream>
#include <set>
#include <unordered_map>
#include <vector>

enum Barrier { kHwsync, kLwsync, kIsync, kBarrierKinds };
using Barriers = std::array<uint64_t, kBarrierKinds>;

// An instruction, and if it is in a library, the program's call that led there.
using Site = std::pair<uint64_t, uint64_t>;

// One thread's part in one turn.
struct Actor {
  unsigned thread;
  uint64_t turn;
  bool counting;
};

class Tally {
 public:
  void answered(unsigned thread, bool measured);
  void execute(const Actor &actor, Site block, uint64_t instructions);
  void barrier(const Actor &actor, Site site, Barrier kind);
  void access(const Actor &actor, Site site, uint64_t address, unsigned bytes,
              bool writes);
  void write_json(std::ostream &out) const;

 private:
  struct Totals {
    uint64_t instructions = 0, transfers = 0, upgrades = 0;
    Barriers barriers{};
  };

  struct Line {
    std::set<unsigned> holders;  // Since the last write
    bool moved = false;          // To any thread, while counting
    // The counts are of measured threads.
    uint64_t transfers = 0, writing_turns = 0, last_writing_turn = 0;
    std::map<Site, uint64_t> writes, fetches;
    std::set<uint8_t> written_offsets;
  };

  bool is_measured(unsigned thread) const {
    return thread < m_measured.size() && m_measured[thread];
  }
  Totals &totals(unsigned thread) {
    return is_measured(thread) ? m_connections : m_others;
  }
  void touch(const Actor &actor, Site site, uint64_t address, bool writes);

  std::vector<bool> m_measured;
  Totals m_connections, m_others;
  std::map<Site, Barriers> m_barriers;
  std::map<Site, uint64_t> m_instructions;
  std::unordered_map<uint64_t, Line> m_lines;  // Only written ones can move.
};
