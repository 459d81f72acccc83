# shellcheck shell=bash
# What the benchmarks share. MODELS is a folder with models that are not bundled, and FLOWCURVE the program.
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
flowcurve=${FLOWCURVE:-$root/build/bin/flowcurve}
export PYTHONWARNINGS=ignore::FutureWarning # TorchScript is deprecated.
device=${DEVICE:-cpu}
python=$("$root/scripts/python-path")
[[ -x $python ]] || python=python3

# The file of a model by its name; nothing, with a remark, if it is not there.
model_file() {
  local file
  for file in "${MODELS:-.}/$1.pt" "$root/resources/models/$1.pt"; do
    [[ -f $file ]] && echo "$file" && return
  done
  echo "Skipping $1: it is not bundled, and not in MODELS." >&2
}

peer() { "$python" "$root/benchmarks/peer/peer.py" "$@" --device "$device"; }

# field JSON KEY...: the value at that place.
field() {
  "$python" -S -c 'import functools, json, sys
print(json.dumps(functools.reduce(lambda v, k: v[int(k) if k.isdigit() else k], sys.argv[2:], json.loads(sys.argv[1]))))' "$@"
}

calculate() { LC_ALL=C awk "BEGIN { printf \"$1\", $2 }"; }
