# shellcheck shell=bash
# The set-up that the scripts in bench/, tests/ and .ci/ share. Source it, then call take_options, need_packages, build.

root=$(cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.." && pwd)
build_dir=${CATENA_BUILD:-$root/build}
# Debian's Python, since that is the one that sees Debian's packages.
python=/usr/bin/python3
may_install=true

# GCC 16 and CMake 4.4 are needed too, and are newer than Debian's.
program_packages=(make ninja-build pkg-config libcli11-dev libcsv-dev libeigen3-dev libfmt-dev libhdf5-dev
  libhwy-dev libonnx-dev libprotobuf-dev libstb-dev libsystemc-dev libtbb-dev libtomlplusplus-dev libzip-dev
  nlohmann-json3-dev tao-pegtl-dev zlib1g-dev)
python_packages=(python3 python3-numpy python3-scipy)
test_packages=("${program_packages[@]}" "${python_packages[@]}" chromium dataset-fashion-mnist libgmock-dev
  libgtest-dev libonnx-testdata librapidcheck-dev python3-dev python3-h5py python3-onnx python3-pil python3-pytest
  python3-venv time)
# What Debian does not have.
test_modules=(nanobind==3.1.0 playwright==1.66.1 vcdvcd==2.6.0 viztracer==1.1.1)

# Takes --no-install out of the arguments, and leaves the rest in `arguments`.
take_options() {
  arguments=()
  for word in "$@"; do
    if [[ $word == --no-install ]]; then may_install=false; else arguments+=("$word"); fi
  done
}

need_packages() {
  if ! command -v dpkg-query >/dev/null; then
    [[ -x $build_dir/bin/catena ]] || echo "This is not Debian or Ubuntu. Install the equivalents of: $*" >&2
    return
  fi
  local installed missing=() as_root=()
  installed=$(dpkg-query -W -f '${db:Status-Status} ${Package}\n' "$@" 2>/dev/null || true)
  for package in "$@"; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  if ! $may_install; then
    echo "These packages are missing: ${missing[*]}" >&2
    return
  fi
  echo "Installing: ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq >&2 || true  # one broken source need not stop the rest
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2
}

# need_modules FOLDER REQUIREMENT... makes a virtual environment that also sees Debian's packages.
need_modules() {
  local folder=$1
  shift
  [[ -x $folder/bin/python ]] || "$python" -m venv --system-site-packages "$folder"
  touch "$folder/requirements"
  printf '%s\n' "$@" | grep -qvxFf "$folder/requirements" || return 0
  if ! $may_install; then
    echo "These Python packages may be missing from $folder: $*" >&2
    return
  fi
  echo "Installing into $folder: $*" >&2
  "$folder/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
  printf '%s\n' "$@" >"$folder/requirements"
}

# build TARGET [OPTION[=VALUE]...] sets the CMake options, by default to ON, and builds. It is silent if there is nothing to do.
build() {
  local target=$1 cache=$build_dir/CMakeCache.txt settings=()
  shift
  [[ -f $cache ]] || settings=(-G Ninja -DCATENA_TESTS=OFF -DCATENA_BENCHMARKS=OFF)
  for option in "$@"; do
    [[ $option == *=* ]] || option+==ON
    grep -s "^${option%%=*}:" "$cache" | cut -d= -f2- | grep -qxF "${option#*=}" || settings+=("-D$option")
  done
  if ((${#settings[@]} > 0)) || [[ ! -f $build_dir/build.ninja && ! -f $build_dir/Makefile ]]; then
    echo "Building in $build_dir; the first time takes a few minutes." >&2
    cmake -S "$root" -B "$build_dir" "${settings[@]}" --log-level=WARNING >&2
  elif [[ $(ninja -C "$build_dir" -n "$target" 2>/dev/null) == *"no work to do"* ]]; then
    return
  fi
  cmake --build "$build_dir" --target "$target" --parallel "$(nproc)" >&2
}
