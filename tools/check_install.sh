#!/usr/bin/env bash
# Installs the last commit as users do, each way into a fresh environment outside the checkout.
#
#   tools/check_install.sh [wheel] [git] [extras] [oldest] [newest]    # default: all of them
#
# It needs uv. PyTorch stays at the lock's version, since each build can be gigabytes:
# TORCH=2.6.0 picks another. EXTRAS picks some of the extras, and KEEP=1 keeps the scratch folder.
# The fid and lpips extras need PyPI's own build of PyTorch, which their torchvision is made for.
set -euo pipefail
cd "$(dirname "$0")/.."
repository=$PWD
torch=${TORCH:-$(sed -n 's/^torch==\([^ ]*\).*/\1/p' requirements.lock)}
work=$(mktemp -d)
[ -n "${KEEP:-}" ] || trap 'rm -rf "$work"' EXIT
cd "$work"

git clone --quiet "$repository" clone
uv build --quiet --out-dir dist clone # Builds the wheel from the source archive, so both are tried.
wheel=$(echo "$work"/dist/*.whl)
echo "torch==$torch" >torch.txt

fresh() {
  rm -rf env
  uv venv --quiet --python "${PYTHON:-python3}" env
  uv pip install --quiet --python env --constraint torch.txt "$@"
}

check_wheel() {
  fresh "$wheel"
  du -h "$wheel"
  git -C clone ls-files src | sed 's|^src/||' | sort >tracked.txt
  env/bin/python -c 'import sys, zipfile; print(*zipfile.ZipFile(sys.argv[1]).namelist(), sep="\n")' \
    "$wheel" | grep -v '\.dist-info/' | sort | diff tracked.txt -
  env/bin/editgauge demo --out runs/wheel
}

check_git() {
  fresh "git+file://$work/clone"
  env/bin/editgauge demo --out runs/git
}

check_extras() {
  fresh "$wheel"
  env/bin/python clone/tools/check_extras.py
  for extra in ${EXTRAS:-$(env/bin/python clone/tools/check_extras.py --list)}; do
    fresh "$wheel[$extra]"
    env/bin/python clone/tools/check_extras.py "$extra"
  done
}

run_tests() {
  uv pip freeze --quiet --python env --exclude editgauge | tee chosen.txt | xargs
  uv pip install --quiet --python env --constraint chosen.txt hypothesis pytest
  (cd clone && ../env/bin/pytest --quiet --tb=short "$@")
}

# With the real networks and an empty cache. Compare the rows that each set of versions prints.
score_one_task() {
  cp -r clone/src/editgauge/demo "$1"
  head -n 2 clone/src/editgauge/demo/tasks.csv >"$1/tasks.csv"
  EDITGAUGE_CACHE=$work/$1/cache env/bin/editgauge score "$1" "$1/outputs/relit" --out "$1/run" >/dev/null
  cat "$1/run/scores.csv"
}

# The extras come second, since they raise some of the base install's oldest versions.
check_versions() {
  local choice=(--resolution "$1" --requirement clone/pyproject.toml)
  fresh "${choice[@]}"
  uv pip install --quiet --python env --no-deps "$wheel"
  score_one_task "$1"
  run_tests tests/cli/test_commands.py tests/study/test_web.py tests/tables tests/images \
    tests/accidents/test_field_files.py tests/backbones -k "not (load_no_torch or heic or parquet)"
  uv pip install --quiet --python env --constraint torch.txt "${choice[@]}" \
    --extra gemini --extra heic --extra openai --extra parquet --extra ray --extra tryon
  run_tests tests/editors/test_hosted.py tests/tryon/test_example.py tests/tables tests/images
}

check_oldest() { check_versions lowest-direct; }
check_newest() { check_versions highest; }

[ $# -gt 0 ] || set -- wheel git extras oldest newest
for check in "$@"; do
  echo "== $check"
  "check_$check"
done
