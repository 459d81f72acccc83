# cmake -DROOT=directory -DOUTPUT=file -P SourceDigest.cmake
# Writes the definition of get_source_digest(): a hash of every file below ROOT.
file(GLOB_RECURSE sources RELATIVE ${ROOT} ${ROOT}/*)
foreach(source ${sources})
  file(SHA1 ${ROOT}/${source} digest)
  string(APPEND digests "${source} ${digest}\n")
endforeach()
string(SHA1 digest "${digests}")
file(WRITE ${OUTPUT} "namespace flowcurve {\nconst char* get_source_digest() { return \"${digest}\"; }\n}\n")
