# shellcheck shell=bash disable=SC2034
# Where Python packages go, and how they get there. Sourced in the checkout, and by the installed commands.

torch_requirements=${BASH_SOURCE[0]%/*}/requirements-torch.txt
read -r torch_pin <"$torch_requirements"  # PyTorch is on the first line.
torch_version=${torch_pin#torch==}

cache=${XDG_CACHE_HOME:-~/.cache}/flowcurve
own_torch=$cache/torch-$torch_version
shared_torch=/var/cache/flowcurve/torch-$torch_version
test_packages=$cache/test-$torch_version

# install_python_packages VENV REQUIREMENTS: the stamp comes last, so an interrupted install does not count.
install_python_packages() {
  local stamp=$1/installed-${2##*/} options=(--no-compile --no-cache-dir --disable-pip-version-check)
  cmp -s "$2" "$stamp" && return
  echo "Installing ${2##*/} into $1"
  [[ -t 1 ]] || options+=(--quiet)
  [[ -x $1/bin/pip ]] || python3 -m venv "$1"
  "$1/bin/pip" install "${options[@]}" --requirement "$2"
  cp "$2" "$stamp"
}
