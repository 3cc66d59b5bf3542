#include "job.h"

#include <fstream>
#include <nlohmann/json.hpp>
#include <stdexcept>

using nlohmann::json;

namespace {

// `names` are in the order of the enumeration.
template <typename Enum>
Enum named(const json &name, std::initializer_list<const char *> names) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) throw std::runtime_error("unknown " + name.dump());
  return static_cast<Enum>(found - names.begin());
}

json parse(const char *path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error(std::string("cannot read ") + path);
  return json::parse(file);
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Address, socket, host, user, database, port,
                                   tls)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Dataset, tables, rows)

static void from_json(const json &in, Column &column) {
  column.kind = named<Column::Kind>(
      in.at("kind"), {"sequence", "random_integer", "text", "binary"});
  in.at("salt").get_to(column.salt);
  in.at("divisor").get_to(column.divisor);
  in.at("modulus").get_to(column.modulus);
  in.at("offset").get_to(column.offset);
  in.at("null_every").get_to(column.null_every);
  in.at("changing_prefix").get_to(column.changing_prefix);
  column.set_pattern(in.at("pattern"));
}

static void from_json(const json &in, Table &table) {
  in.at("name").get_to(table.name);
  in.at("columns").get_to(table.columns);
}

static void from_json(const json &in, Parameter &parameter) {
  in.at("column").get_to(parameter.column);
  in.at("key").get_to(parameter.key);
}

static void from_json(const json &in, Statement &statement) {
  statement.sql = {in.at("sql").get<std::string>()};
  statement.keys = named<Statement::Keys>(
      in.at("keys"), {"none", "random", "range", "fixed", "previous"});
  statement.answer = named<Statement::Answer>(
      in.at("answer"),
      {"nothing", "rows", "sorted_rows", "sum", "changed_rows"});
  in.at("count").get_to(statement.count);
  in.at("first_row").get_to(statement.first_row);
  in.at("repeat").get_to(statement.repeat);
  in.at("parameters").get_to(statement.parameters);
  in.at("columns").get_to(statement.columns);
}

std::string with_table_number(std::string text, uint64_t table) {
  const std::string mark = "{table}";
  for (size_t at; (at = text.find(mark)) != std::string::npos;)
    text.replace(at, mark.size(), std::to_string(table));
  return text;
}

LoadJob read_load_job(const char *path) {
  const json in = parse(path);
  return {in.at("address"), in.at("dataset"), in.at("schema"),
          in.at("threads")};
}

RunJob read_run_job(const char *path) {
  const json in = parse(path);
  RunJob job{in.at("address"),      in.at("dataset"),   in.at("events"),
             in.at("connections"),  in.at("threads"),   in.at("seconds"),
             in.at("event_limit"),  in.at("rate"),      in.at("prepared"),
             in.at("pareto"),       in.at("busy_poll"), in.at("values_changed"),
             in.at("rows_deleted"), in.at("seed")};
  size_t number = 0;
  for (Event &event : job.events) {
    for (Statement &statement : event) {
      statement.number = number++;
      const std::string sql = statement.sql.front();
      statement.sql.clear();
      if (with_table_number(sql, 1) == sql) {
        statement.sql.push_back(sql);
        continue;
      }
      for (uint64_t table = 1; table <= job.dataset.tables; ++table)
        statement.sql.push_back(with_table_number(sql, table));
    }
  }
  return job;
}
