#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "messages/result.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace gpuvigil {

/// SQLite failed, as on a full disk. Whatever transaction was under way is rolled back.
struct DatabaseError : std::runtime_error {
  explicit DatabaseError(const std::string& message, bool is_damage = false)
      : std::runtime_error(message), damaged(is_damage) {}
  bool damaged;  ///< The fault is in the file, and will not pass.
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
    std::int64_t number(size_t column) const { return cell<std::int64_t>(column); }
    const std::string& text(size_t column) const { return cell<std::string>(column); }

   private:
    template <class T>
    const T& cell(size_t column) const {
      if (const T* value = std::get_if<T>(&values_.at(column))) return *value;
      throw DatabaseError("a cell has the wrong type", true);
    }

    std::vector<Value> values_;
  };

  /// For writing, creates the file and applies the migrations in schema/migrations that it lacks, after it
  /// has copied the file to NAME.format-N.
  /// A file from a newer version is refused and left alone; for a damaged one it starts afresh.
  static Result<Database> open(const std::string& path, Access access);
  /// Whether the file has the format of an earlier release. Opening it for writing migrates it.
  static bool is_outdated(const std::string& path);
  /// Gives the file another name, and begins a new one.
  Result<Done> start_afresh();
  /// That other name; empty if there was no need.
  const std::string& kept_aside() const { return kept_aside_; }

  /// Runs one statement, with `values` for its question marks.
  std::vector<Row> run(const std::string& sql, const std::vector<Value>& values = {});

  /// For reading, it takes the file's lock once and not for every query.
  template <class Work>
  auto transaction(Work work, Access access = Access::Write) {
    run(access == Access::Write ? "BEGIN IMMEDIATE" : "BEGIN");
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
  explicit Database(std::string path) : path_(std::move(path)) {}
  void connect(Access access);
  void migrate(Access access);
  void keep_copy(size_t format);
  void roll_back();
  [[noreturn]] void fail() const;

  std::string path_;
  std::string kept_aside_;
  std::shared_ptr<sqlite3> connection_;
  std::map<std::string, std::shared_ptr<sqlite3_stmt>> statements_;
};

}  // namespace gpuvigil
