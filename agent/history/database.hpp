#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "model/result.hpp"

struct sqlite3;

namespace gpuvigil {

/// SQLite failed, as on a full disk. Whatever transaction was under way is rolled back.
struct DatabaseError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

enum class Access { Read, Write };

/// One connection to the history file.
class Database {
 public:
  using Value = std::variant<std::int64_t, std::string>;

  class Row {
   public:
    explicit Row(std::vector<Value> values) : values_(std::move(values)) {}
    /// NULL reads as zero.
    std::int64_t number(size_t column) const { return std::get<std::int64_t>(values_.at(column)); }
    const std::string& text(size_t column) const { return std::get<std::string>(values_.at(column)); }

   private:
    std::vector<Value> values_;
  };

  /// For writing, creates the file and applies the migrations in schema/migrations that it lacks.
  /// A file from a newer version is refused and left alone.
  static Result<Database> open(const std::string& path, Access access);

  /// Runs one statement, with `values` for its question marks.
  std::vector<Row> run(const std::string& sql, const std::vector<Value>& values = {});

  template <class Work>
  auto transaction(Work work) {
    run("BEGIN IMMEDIATE");
    try {
      auto result = work();
      run("COMMIT");
      return result;
    } catch (...) {
      roll_back();
      throw;
    }
  }

 private:
  explicit Database(sqlite3* connection);
  void migrate(Access access);
  void roll_back();
  [[noreturn]] void fail() const;

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_;
};

}  // namespace gpuvigil
