# Writes assets.cpp, with the bytes of each file in `assets`.
foreach(asset ${assets})
  cmake_path(GET asset FILENAME name)
  file(READ ${asset} bytes HEX)
  string(REGEX REPLACE ".." "\\\\x\\0" bytes "${bytes}")
  string(APPEND entries "      {\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE assets.cpp "#include \"tools/dashboard/assets.hpp\"

const std::map<std::string_view, std::string_view>& souk::dashboard::assets() {
  static const std::map<std::string_view, std::string_view> files{\n${entries}  };
  return files;
}
")
