#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <utility>

#include "base/time.hpp"

namespace gpuvigil::os {

/// Whether the client's end of a TCP connection to 127.0.0.1:`server_port` is open and belongs to
/// this user or, on Linux, to root.
bool client_is_trusted(const std::string& client_address, int client_port, int server_port);

/// Whether a connection has come from Windows, under WSL's mirrored networking. Its other end is then not on
/// Linux.
bool comes_from_windows(std::intptr_t socket);

/// Whether a server that binding 127.0.0.1 would not collide with answers there as localhost: one on ::1 or,
/// on Windows, on the wildcard address.
bool is_served_otherwise(int port);

/// Prepares a socket to listen on a port that no other socket listens on.
void claim_port_alone(std::intptr_t socket);

/// The address and port of the other end of an IPv4 connection; empty if it is gone.
std::pair<std::string, int> peer_of(std::intptr_t socket);
/// Each gives how many bytes it moved; less than one at the end, on an error or once `patience` is over.
std::ptrdiff_t receive_from(std::intptr_t socket, std::span<char> bytes, Duration patience);
std::ptrdiff_t send_to(std::intptr_t socket, std::string_view bytes, Duration patience);
void close_connection(std::intptr_t socket);

}  // namespace gpuvigil::os
