#include "history/database.hpp"

#include <tuple>

#include <sqlite3.h>

#include "base/assets.hpp"
#include "base/paths.hpp"
#include "history/scrub.hpp"
#include "history/upgrade.hpp"
#include "os/disk.hpp"
#include "os/files.hpp"
#include "os/system.hpp"

namespace gpuvigil {
namespace {

struct OutdatedHistory : DatabaseError {
  using DatabaseError::DatabaseError;
};

}  // namespace

Result<Database> Database::open(const std::string& path, Access access) {
  Database database(path);
  try {
    database.connect(access);
  } catch (const DatabaseError& error) {
    if (!error.damaged || access == Access::Read || !database.start_afresh())
      return Error{"cannot open the history in " + path + ": " + error.what()};
  }
  return database;
}

bool Database::is_outdated(const std::string& path) {
  try {
    Database(path).connect(Access::Read);
  } catch (const DatabaseError& error) {
    return dynamic_cast<const OutdatedHistory*>(&error) != nullptr;
  }
  return false;
}

void Database::connect(Access access) {
  // The default rollback journal is kept: a write-ahead log is unsafe in a home folder on NFS. Readers
  // open for writing too, without creating, so that they can roll back what a killed agent left.
  sqlite3* connection = nullptr;
  const int flags = SQLITE_OPEN_READWRITE | (access == Access::Write ? SQLITE_OPEN_CREATE : 0);
  const int result = sqlite3_open_v2(path_.c_str(), &connection, flags, nullptr);
  connection_.reset(connection, sqlite3_close_v2);
  if (result != SQLITE_OK) fail();
  if (access == Access::Write && sqlite3_db_readonly(connection, "main") != 0)
    throw DatabaseError("it is read-only");
  sqlite3_busy_timeout(connection, 5000);
  run("PRAGMA cache_size = -256");
  migrate(access);
  if (access == Access::Read) run("PRAGMA query_only = ON");
}

Result<Done> Database::start_afresh() {
  statements_.clear();
  connection_.reset();
  std::string aside = path_ + ".damaged-" + os::local_time(os::now(), "%Y%m%d-%H%M%S");
  while (os::real_disk().is_file(aside)) aside += "+";
  Result<Done> done = os::rename_path(path_, aside);
  if (done) {
    kept_aside_ = aside;
    std::ignore = os::rename_path(path_ + "-journal", aside + "-journal");  // There is seldom one.
  }
  try {
    connect(Access::Write);
  } catch (const DatabaseError& error) {
    return Error{error.what()};
  }
  return done;
}

void Database::migrate(Access access) {
  std::vector<std::string> migrations;
  for (const Asset& each : assets()) {
    if (each.name.starts_with("schema/migrations/")) migrations.emplace_back(each.content);
  }
  const auto version = static_cast<size_t>(run("PRAGMA user_version").at(0).number(0));
  if (version > migrations.size()) {
    throw DatabaseError("it has format " + std::to_string(version) +
                        ", from a newer gpuvigil; this one knows up to " + std::to_string(migrations.size()));
  }
  if (access == Access::Write) {
    const std::string verdict = run("PRAGMA quick_check(1)").at(0).text(0);
    if (verdict != "ok") throw DatabaseError(verdict, true);
  }
  if (version == migrations.size()) return;
  if (access == Access::Read) throw OutdatedHistory(say("history.outdated"));
  // Before the copy is made, which must hold no secrets either.
  if (version == 2) scrub_history(*this, paths::parent(path_));
  if (version > 0) keep_copy(version);
  transaction([&] {
    for (size_t i = version; i < migrations.size(); ++i) {
      if (sqlite3_exec(connection_.get(), migrations[i].c_str(), nullptr, nullptr, nullptr) != SQLITE_OK)
        fail();
      if (i == 1) turn_sentences_into_messages(*this);
    }
    return run("PRAGMA user_version = " + std::to_string(migrations.size()));
  });
}

/// The copy gets its name only once it is whole.
void Database::keep_copy(size_t format) {
  const std::string copy = path_ + ".format-" + std::to_string(format);
  const std::string partial = copy + ".partial";
  os::remove_tree(partial);
  os::remove_tree(partial + "-journal");
  run("VACUUM INTO ?", {partial});
  os::remove_tree(copy);
  if (const auto renamed = os::rename_path(partial, copy); !renamed)
    throw DatabaseError(renamed.error().message.str());
}

std::vector<Database::Row> Database::run(const std::string& sql, const std::vector<Value>& values) {
  sqlite3_stmt* statement = statements_[sql].get();
  if (statement == nullptr) {
    if (sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &statement, nullptr) != SQLITE_OK) fail();
    statements_[sql].reset(statement, sqlite3_finalize);
  }
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> resetter(statement, sqlite3_reset);
  int index = 0;
  for (const Value& value : values) {
    if (const auto* text = std::get_if<std::string>(&value)) {
      sqlite3_bind_text(statement, ++index, text->data(), static_cast<int>(text->size()), nullptr);
    } else {
      sqlite3_bind_int64(statement, ++index, std::get<std::int64_t>(value));
    }
  }

  std::vector<Row> rows;
  for (int result = sqlite3_step(statement); result != SQLITE_DONE; result = sqlite3_step(statement)) {
    if (result != SQLITE_ROW) fail();
    std::vector<Value> cells;
    for (int column = 0; column < sqlite3_column_count(statement); ++column) {
      if (sqlite3_column_type(statement, column) == SQLITE_TEXT) {
        cells.emplace_back(reinterpret_cast<const char*>(sqlite3_column_text(statement, column)));
      } else {
        cells.emplace_back(static_cast<std::int64_t>(sqlite3_column_int64(statement, column)));
      }
    }
    rows.emplace_back(std::move(cells));
  }
  return rows;
}

void Database::roll_back() { sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr); }

void Database::fail() const {
  const int code = sqlite3_errcode(connection_.get());
  throw DatabaseError(sqlite3_errmsg(connection_.get()), code == SQLITE_CORRUPT || code == SQLITE_NOTADB);
}

}  // namespace gpuvigil
