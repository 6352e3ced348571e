#include "os/sockets.hpp"

#include <winsock2.h>
#include <ws2tcpip.h>
// After those:
#include <iphlpapi.h>

#include <array>
#include <vector>

#include "os/windows/win32.hpp"

namespace gpuvigil::os {
namespace {

/// The number of rows, which is zero on an error, and then the rows.
std::vector<DWORD> tcp_table(ULONG family, TCP_TABLE_CLASS kind) {
  std::vector<DWORD> table;
  DWORD bytes = 16384;
  DWORD result = ERROR_INSUFFICIENT_BUFFER;
  for (int tries = 0; tries < 5 && result == ERROR_INSUFFICIENT_BUFFER; ++tries) {
    table.resize((bytes *= 2) / sizeof(DWORD));
    result = GetExtendedTcpTable(table.data(), &bytes, FALSE, family, kind, 0);
  }
  return result == NO_ERROR ? table : std::vector<DWORD>{0};
}

template <class Row, class Test>
bool any_listener(ULONG family, int port, Test takes_localhost) {
  const std::vector<DWORD> table = tcp_table(family, TCP_TABLE_OWNER_PID_ALL);
  const auto* rows = reinterpret_cast<const Row*>(table.data() + 1);
  return std::any_of(rows, rows + table[0], [&](const Row& row) {
    return row.dwState == MIB_TCP_STATE_LISTEN && ntohs(static_cast<u_short>(row.dwLocalPort)) == port &&
           takes_localhost(row);
  });
}

}  // namespace

bool client_is_trusted(const std::string& client_address, int client_port, int server_port) {
  in_addr address{};
  if (inet_pton(AF_INET, client_address.c_str(), &address) != 1) return false;
  const std::vector<DWORD> table = tcp_table(AF_INET, TCP_TABLE_OWNER_PID_ALL);

  const auto* rows = reinterpret_cast<const MIB_TCPROW_OWNER_PID*>(table.data() + 1);
  for (const MIB_TCPROW_OWNER_PID* row = rows; row != rows + table[0]; ++row) {
    if (row->dwState != MIB_TCP_STATE_ESTAB || row->dwLocalAddr != address.s_addr ||
        row->dwRemoteAddr != htonl(INADDR_LOOPBACK) ||
        ntohs(static_cast<u_short>(row->dwLocalPort)) != client_port ||
        ntohs(static_cast<u_short>(row->dwRemotePort)) != server_port) {
      continue;
    }
    const OwnedHandle owner(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION, FALSE, row->dwOwningPid));
    const std::string user = owner ? user_of(owner.get()) : "";
    return !user.empty() && user == user_of(GetCurrentProcess());
  }
  return false;
}

bool is_served_otherwise(int port) {
  const auto is_wildcard = [](const MIB_TCPROW_OWNER_PID& row) { return row.dwLocalAddr == INADDR_ANY; };
  const auto is_wildcard_or_loopback = [](const MIB_TCP6ROW_OWNER_PID& row) {
    return std::count(row.ucLocalAddr, row.ucLocalAddr + 15, 0) == 15 && row.ucLocalAddr[15] <= 1;
  };
  return any_listener<MIB_TCPROW_OWNER_PID>(AF_INET, port, is_wildcard) ||
         any_listener<MIB_TCP6ROW_OWNER_PID>(AF_INET6, port, is_wildcard_or_loopback);
}

void claim_port_alone(std::intptr_t socket) {
  const BOOL yes = TRUE;
  setsockopt(socket, SOL_SOCKET, SO_EXCLUSIVEADDRUSE, reinterpret_cast<const char*>(&yes), sizeof yes);
}

}  // namespace gpuvigil::os
