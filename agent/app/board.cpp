#include "app/board.hpp"

namespace gpuvigil {

void Board::publish(std::string json) {
  const std::lock_guard lock(mutex_);
  json_ = std::move(json);
  ++revision_;
  changed_.notify_all();
}

std::string Board::read() const {
  const std::lock_guard lock(mutex_);
  return json_;
}

std::optional<std::uint64_t> Board::await(std::uint64_t seen, Duration patience) const {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [&] { return closed_ || revision_ != seen; });
  return closed_ ? std::nullopt : std::optional(revision_);
}

void Board::close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

}  // namespace gpuvigil
