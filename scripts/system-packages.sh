# Sourced by the setup scripts.

run_as_root() {
  if [ "$(id -u)" -eq 0 ]; then
    "$@"
  elif command -v sudo >/dev/null; then
    sudo "$@"
  else
    echo "This step needs root and there is no sudo. Ask an administrator to run: $*" >&2
    return 1
  fi
}

install_packages() {
  echo "Installing $* with the system's package manager." >&2
  if command -v apt-get >/dev/null; then
    # `apt-get update` fails if one source is unreachable, although the other sources are still usable.
    run_as_root apt-get update -qq || true
    run_as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
  elif command -v dnf >/dev/null; then
    run_as_root dnf install -y "$@"
  elif command -v zypper >/dev/null; then
    run_as_root zypper --non-interactive install "$@"
  elif command -v pacman >/dev/null; then
    run_as_root pacman -S --needed --noconfirm "$@"
  elif command -v apk >/dev/null; then
    run_as_root apk add "$@"
  else
    echo "No known package manager here. Install $* and try again." >&2
    return 1
  fi >&2
}
