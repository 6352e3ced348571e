#pragma once

#include "history/database.hpp"
#include "model/json.hpp"

namespace gpuvigil {

/// Gives what `decode` makes of stored JSON. If that is not as it was written, the history is damaged.
template <class Decode>
auto unless_damaged(Decode decode) {
  try {
    return decode();
  } catch (const Json::exception& error) {
    throw DatabaseError(std::string("a record is damaged: ") + error.what(), true);
  }
}

}  // namespace gpuvigil
