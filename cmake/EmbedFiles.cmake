# Run with -P. Writes OUTPUT, a C++ file that defines web_files() to hold the FILES, a list between commas.
string(REPLACE "," ";" files "${FILES}")
set(arrays "")
set(entries "")
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  string(MAKE_C_IDENTIFIER ${name} identifier)
  file(READ ${file} bytes HEX)
  string(REGEX REPLACE ".." "0x\\0," bytes ${bytes})
  string(APPEND arrays "const unsigned char ${identifier}[] = {${bytes}};\n")
  string(APPEND entries "    {\"${name}\", {reinterpret_cast<const char*>(${identifier}), sizeof ${identifier}}},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"export/web_files.h\"\n\nnamespace strobo::exports {\n${arrays}\n"
                     "std::vector<WebFile> web_files() {\n  return {\n${entries}  };\n}\n}\n")
