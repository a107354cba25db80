# shellcheck shell=bash
# Checks of the variables that make passes on. Scripts run them first, because compiling takes minutes.

fail() {
  echo "$*" >&2
  exit 2
}

check_version_and_img() {
  local number='(0|[1-9][0-9]*)' part='[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*'
  [[ "$VERSION" =~ ^(dev|v$number\.$number\.$number(-[0-9A-Za-z.-]+)?)$ ]] ||
    fail "VERSION must be dev or a tag such as v1.2.3 or v1.2.3-rc.1, not '$VERSION'"
  [[ "$IMG" =~ ^($part:[0-9]+/)?$part(/$part)*:[A-Za-z0-9_][A-Za-z0-9._-]{0,127}$ ]] ||
    fail "IMG must be a lower-case repository and a tag, such as registry.example.com/hashboard:v1.2.3, not '$IMG'"
}

# Sets the array platforms to the entries of the variable named $1, each of which must start with $2.
read_platforms() {
  local list="${!1}" known platform
  read -ra platforms <<<"${list//,/ }"
  ((${#platforms[@]})) || fail "$1 is empty"
  known="$(go tool dist list)"
  for platform in "${platforms[@]}"; do
    grep -qxF -- "$platform" <<<"$known" || fail "$1: '$platform' is not in \`go tool dist list\`"
    [[ "$platform" == "${2:-}"* ]] || fail "$1: '$platform' must start with $2"
  done
}
