gpuvigil_module(model)
target_link_libraries(gpuvigil_model PUBLIC nlohmann_json::nlohmann_json)
gpuvigil_embed(gpuvigil_model
  agent/model/messages/*.txt agent/probe/*.py schema/migrations/*.sql schema/tables/*.json
  web/*.html web/*.css web/*.js web/*.svg)

gpuvigil_module(os PkgConfig::uv PkgConfig::systemd spdlog::spdlog Threads::Threads ${CMAKE_DL_LIBS})
file(GLOB platform_sources CONFIGURE_DEPENDS os/linux/*.cpp)
target_sources(gpuvigil_os PRIVATE ${platform_sources})

gpuvigil_module(settings tomlplusplus::tomlplusplus)
gpuvigil_module(binary)
gpuvigil_module(loader)
gpuvigil_module(inventory)
gpuvigil_module(frameworks)
gpuvigil_module(probe)
gpuvigil_module(rules)
gpuvigil_module(scan)
gpuvigil_module(history PkgConfig::sqlite)
gpuvigil_module(fix)
gpuvigil_module(watch)
gpuvigil_module(app spdlog::spdlog)
gpuvigil_module(server PkgConfig::httplib spdlog::spdlog Threads::Threads)
gpuvigil_module(desktop)
gpuvigil_module(cli CLI11::CLI11 spdlog::spdlog)
target_compile_definitions(gpuvigil_cli PRIVATE GPUVIGIL_VERSION="${PROJECT_VERSION}")

add_executable(gpuvigil main.cpp)
target_link_libraries(gpuvigil PRIVATE gpuvigil_cli)
