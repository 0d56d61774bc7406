import { MAX_PATCH_BYTES } from '../domain/change.ts';
import {
  CACHE_DIRECTORY,
  HOME_DIRECTORY,
  OBJECTS_DIRECTORY,
  REPO_ROOT,
  STATE_DIRECTORY,
} from '../domain/sandbox-paths.ts';
import { MAX_UNPACKED_BYTES } from '../git/trees.ts';

/*
 * These scripts run in the sandbox. They use a private git directory in STATE_DIRECTORY, along with these files:
 *   tree.index      the index of the snapshot's tree
 *   prepared.index  the index of the same files after setup
 *   generated       ignore patterns for files that setup or an install created
 */
const SCRIPT_PRELUDE = `
set -eo pipefail
cd ${REPO_ROOT} 2>/dev/null || { mkdir ${REPO_ROOT}; cd ${REPO_ROOT}; }
export GIT_CONFIG_GLOBAL=/dev/null GIT_LITERAL_PATHSPECS=1
stores=(${OBJECTS_DIRECTORY}/*)
run_git() {
  GIT_INDEX_FILE=${STATE_DIRECTORY}/$1.index GIT_ALTERNATE_OBJECT_DIRECTORIES=$(IFS=:; echo "\${stores[*]}") \\
    git --git-dir=${STATE_DIRECTORY}/git --work-tree=. -c core.excludesFile=${STATE_DIRECTORY}/generated "\${@:2}"
}
list_untracked() { run_git $1 ls-files -z --others --exclude-standard; }
mark_generated() {
  sed -zE 's#(^|/)(node_modules|site-packages|\\.yarn/cache|\\.yarn/unplugged)/.*#\\1\\2/#; s#[][*?\\\\ ]#\\\\&#g; s#\\n#?#g; s#^#/#' |
    uniq -z | tr '\\0' '\\n' >>${STATE_DIRECTORY}/generated
  cp ${STATE_DIRECTORY}/generated .git/info/exclude 2>/dev/null || true
}
`;

/** Records the working tree's state and gives the checkout a `.git` whose status is clean at `commit`. */
const buildRecordStateScript = (commit: string): string => `
run_git tree update-index -q --refresh >/dev/null || true
run_git tree ls-files -z --modified >${STATE_DIRECTORY}/rewritten
mkdir -p .git/info .git/objects/info
list_untracked tree | mark_generated
git init -q --template= --initial-branch=main
printf '%s\\n' "\${stores[@]}" >.git/objects/info/alternates
[ ! -s ${OBJECTS_DIRECTORY}/0/shallow ] || cp ${OBJECTS_DIRECTORY}/0/shallow .git/shallow
git -c core.hooksPath=/dev/null update-ref HEAD ${commit}
cp -p ${STATE_DIRECTORY}/tree.index ${STATE_DIRECTORY}/prepared.index
cp -p ${STATE_DIRECTORY}/tree.index .git/index
if [ -s ${STATE_DIRECTORY}/rewritten ]; then
  run_git prepared update-index -z --remove --info-only --stdin <${STATE_DIRECTORY}/rewritten
  git update-index -z --assume-unchanged --stdin <${STATE_DIRECTORY}/rewritten
fi
`;

// Git rehashes every file whose mtime equals the index's, so a large checkout sleeps 1 s before the index refresh.
export const buildCheckoutScript = (commit: string): string => `${SCRIPT_PRELUDE}
mkdir -p ${STATE_DIRECTORY} ${HOME_DIRECTORY}/.local/bin ${HOME_DIRECTORY}/.config/pnpm
echo 'store-dir=${CACHE_DIRECTORY}/pnpm' >${HOME_DIRECTORY}/.config/pnpm/rc
echo 'cache-folder "${CACHE_DIRECTORY}/yarn"' >${HOME_DIRECTORY}/.yarnrc
echo __pycache__/ >${STATE_DIRECTORY}/generated
git init -q --bare --template= ${STATE_DIRECTORY}/git
run_git tree read-tree --reset -u ${commit}
[ $(wc -c <${STATE_DIRECTORY}/tree.index) -lt 500000 ] || sleep 1
${buildRecordStateScript(commit)}`;

/** Writes only the files that differ between `fromCommit` and `commit`, so other files keep their setup changes. */
export const buildSwitchScript = (fromCommit: string, commit: string): string => `${SCRIPT_PRELUDE}
run_git tree read-tree --reset -u ${fromCommit} ${commit}
${buildRecordStateScript(commit)}`;

/** Deletes untracked files, because installers keep removed dependencies and builds keep stale output. */
export const UNDO_SETUP_SCRIPT = `${SCRIPT_PRELUDE}
run_git tree clean -ffdxq`;

export const buildPostSetupScript = (commit: string): string => SCRIPT_PRELUDE + buildRecordStateScript(commit);

export const PRE_INSTALL_SCRIPT = `${SCRIPT_PRELUDE}
list_untracked prepared | sort -z >${STATE_DIRECTORY}/before-install`;

/** Marks files created by an install as generated, except manifests that a first dependency creates. */
export const POST_INSTALL_SCRIPT = `${SCRIPT_PRELUDE}
list_untracked prepared | sort -z | comm -z -13 ${STATE_DIRECTORY}/before-install - |
  sed -zE '/node_modules/!{/(^|\\/)(go\\.sum|go\\.mod|package\\.json)$/d}' | mark_generated`;

export const MODIFIED_FILES_SCRIPT = `${SCRIPT_PRELUDE}
run_git prepared ls-files -z --modified`;

export const TOO_LARGE_EXIT_CODE = 90;

/** Prints the patch against `tree`. Git lists a nested repository as one directory, so the script recurses into it. */
export const buildExportPatchScript = (tree: string): string => `${SCRIPT_PRELUDE}
list_new_files() {
  local listing directory
  listing=$(mktemp -p ${STATE_DIRECTORY})
  list_untracked $1 >$listing
  sed -z '/\\/$/d' $listing
  sed -zn '/\\/$/p' $listing | while IFS= read -rd '' directory; do
    (cd "./$directory"; list_new_files none) | while IFS= read -rd '' file; do printf '%s\\0' "$directory$file"; done
  done
  rm $listing
}
rm -f ${STATE_DIRECTORY}/export.index*
{ run_git prepared ls-files -z --deleted | tee ${STATE_DIRECTORY}/deleted; run_git prepared ls-files -z --modified; } | sort -z | uniq -zu >${STATE_DIRECTORY}/changed
list_new_files prepared >>${STATE_DIRECTORY}/changed
size=$({ du -cb --files0-from=${STATE_DIRECTORY}/changed 2>/dev/null || true; } | tail -n 1 | cut -f 1)
[ "$size" -le ${MAX_UNPACKED_BYTES} ] || exit ${TOO_LARGE_EXIT_CODE}
run_git export read-tree ${tree}
run_git export update-index -z --force-remove --stdin <${STATE_DIRECTORY}/deleted
stage_changes() { run_git export update-index -z --add --remove --replace --stdin <${STATE_DIRECTORY}/changed; }
stage_changes || { find . -type f ! -readable -exec chmod u+r {} +; stage_changes; }
run_git export diff-index --cached --binary -M100% ${tree} >${STATE_DIRECTORY}/patch
[ $(wc -c <${STATE_DIRECTORY}/patch) -le ${MAX_PATCH_BYTES} ] || exit ${TOO_LARGE_EXIT_CODE}
cat ${STATE_DIRECTORY}/patch`;
