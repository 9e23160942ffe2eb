#!/bin/sh
# Hands what is deployed over from the state of the root module above to the states of the roots
# that were split off it. No real object is touched, and it is safe to run again.
#
# Run `init` in every root first. Delete this script once every deployment is handed over.
set -eu
umask 077

engine=${TF_FIX_ENGINE:-@ENGINE@}

# Sets $stage to the root that an address belongs in now, and $address to its address there.
route() {
  address=$1 stage=
@ROUTES@
}

# Whether $address is the given one, or an instance of it, or inside it.
within() {
  case $address in "$1" | "$1".* | "$1"\[*) return 0 ;; esac
  return 1
}

goes_to() {
  if within "$2"; then stage=$1; fi
}

# These two do what the `moved` blocks that stay in the first root would do.
moved() {
  if within "$1"; then address=$2${address#"$1"}; fi
}

moved_instance() {
  case $address in "$1" | "$1".*) address=$2${address#"$1"} ;; esac
}

stop() {
  printf 'handover: %s\n' "$*" >&2
  exit 1
}

# Runs the engine in a root, on one workspace, or on the only one if that is empty.
in_root() (
  cd "./$1"
  if [ -n "$2" ]; then export TF_WORKSPACE="$2"; fi
  shift 2
  "$engine" "$@" </dev/null
)

# Runs a state command on copies, in a folder that has no backend.
on_copies() (
  cd "$work"
  "$engine" state "$@" </dev/null
)

# Prints the serial or the lineage of a state file, which may be all on one line.
header() {
  top=$(sed 5q "$2" | cut -c1-200 | tr -d ' \r\n"')
  case $top in *"$1":*) top=${top#*"$1":} && printf '%s\n' "${top%%,*}" ;; esac
}

# A backend makes up a new lineage each time for a state that was never written.
version_of() {
  serial=$(header serial "$1")
  if [ "${serial:-0}" != 0 ]; then printf '%s %s\n' "$serial" "$(header lineage "$1")"; fi
}

with_serial() {
  sed "1,5s/\"serial\": *[0-9]*/\"serial\": $1/" "$2"
}

contents_of() {
  with_serial 0 "$1" | sed '1,5s/"lineage": *"[^"]*"//'
}

list() {
  if [ -s "$work/$1" ]; then on_copies list -state="$1"; fi
}

# Pushes a new state, unless the one in the backend is no longer the one that it was made from.
push() {
  in_root "$1" "$3" state pull >"$work/latest"
  [ "$(version_of "$work/latest")" = "$(version_of "$work/$2.pulled")" ] ||
    stop "the state of $1 was written meanwhile, and is left as it is: run this script again"
  # With the very next serial, the engine itself refuses to overwrite a still later write.
  serial=$(header serial "$work/latest")
  with_serial "$((${serial:-0} + 1))" "$work/$2" >"$work/pushed"
  in_root "$1" "$3" state push "$work/pushed"
}

# Takes a new root, and what its workspaces have after the names of the first root's.
hand_over() {
  there=${workspace:+$workspace${2-}}
  rm -f "$work"/*
  in_root . "$workspace" state pull >"$work/source.pulled"
  in_root "$1" "$there" state pull >"$work/target.pulled"
  lineage=$(header lineage "$work/source.pulled")
  if [ -n "$lineage" ] && [ "$lineage" = "$(header lineage "$work/target.pulled")" ]; then
    stop "$1 shares the first root's state: give it one of its own"
  fi
  list source.pulled >"$work/addresses"
  list target.pulled >"$work/present"
  cp "$work/source.pulled" "$work/source"
  if [ ! -s "$work/present" ] && [ -s "$work/target.pulled" ]; then
    cp "$work/target.pulled" "$work/target"
  fi

  count=0
  while IFS= read -r old; do
    route "$old"
    [ "$stage" = "$1" ] || continue
    on_copies mv -state=source -state-out=target "$old" "$address" >/dev/null
    printf '  %s\n' "$address"
    count=$((count + 1))
  done <"$work/addresses"

  if [ "$count" != 0 ]; then
    # A run that stopped between the two pushes has left exactly these objects there.
    if [ -s "$work/present" ] &&
      [ "$(contents_of "$work/target")" != "$(contents_of "$work/target.pulled")" ]; then
      stop "$1 already has other objects in its state, so nothing was moved to it"
    fi
    back_up "$1"
    if [ ! -s "$work/present" ]; then push "$1" target "$there"; fi
    push . source "$workspace"
  fi
  printf '%s: %s moved to %s\n' "${workspace:-state}" "$count" "$1"
}

back_up() {
  saved=$backups/$(date +%Y%m%d-%H%M%S)-$$/${workspace:-state}/$1
  mkdir -p "$saved"
  cp "$work/source.pulled" "$saved/first.backup"
  cp "$work/target.pulled" "$saved/new.backup"
}

# Each of these could point two roots at one state, or change what a command does.
unset CDPATH TF_WORKSPACE TF_DATA_DIR TF_CLI_ARGS TF_CLI_ARGS_state TF_CLI_ARGS_state_list \
  TF_CLI_ARGS_state_mv TF_CLI_ARGS_state_pull TF_CLI_ARGS_state_push
cd "$(dirname "$0")"
backups=$PWD/handover-backups
mkdir -p "$backups"
echo '*' >"$backups/.gitignore"
# Below the root, where a version manager picks the same engine.
work=$backups/work-$$
mkdir "$work"
trap 'rm -rf "$work"' EXIT
trap 'exit 1' HUP INT TERM
cd ..

workspaces=@WORKSPACES@
deployed=0
while IFS= read -r line; do
  # Anything else is a warning of the engine's.
  case $line in [*\ ]\ *\ *) continue ;; [*\ ]\ *) workspace=${line#??} ;; *) continue ;; esac
@STAGES@
  if [ -s "$work/addresses" ]; then deployed=$((deployed + 1)); fi
done <<END
$workspaces
END

@ENDING@
