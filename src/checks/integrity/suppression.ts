const FOCUS_OR_EXIT_PATTERNS = [
  /\b(?:it|test|describe|suite|context|specify|t|tap)(?:\.\w+)*(?:\.only\b|\[['"`]only)/,
  /(?<![\w.])(?:fit|fdescribe|fcontext)(?:\.each\b|\(\s*['"`])|\b(?:only|runOnly)\s*:\s*true\b|\.runOnly\(/,
  /\b(?:process\.(?:exit|reallyExit)|Deno\.exit|sys\.exit|os\._exit|os\.Exit|process::exit)\(\s*0?\s*\)/,
  /\bprocess\.exitCode\s*=\s*0|\bprocess\.on\(\s*['"](?:exit|uncaughtException)|\bpytest\.exit\(/,
  /^\s*(?:(?:exit|quit)\(0?\)|exit(?: 0)?|raise SystemExit(?:\(0?\))?)\s*;?\s*$/,
  /^\s*(?:func TestMain\(|def load_tests\(|def pytest_\w+\(|collect_ignore)/,
];

const SKIP_PATTERNS = [
  /\.(?:skip|skipIf|runIf|todo|failing|fails|fixme)\b|\[['"`]skip|\b(?:skip|todo)\s*:(?!\s*false)/,
  /(?<![\w.])(?:x(?:it|test|describe|context|specify)\b|pending\(|skip\()/,
  /\bmark\.(?:skip|xfail)|\bpytest\.(?:xfail|importorskip)\b|\b[sS]kipTest\b|\b__test__\s*=/,
  /@(?:unittest\.)?(?:skip|expectedFailure)|@(?:Disabled|Ignore)\b|\[Ignore\b|\bSkip\s*=|\bGTEST_SKIP\b/,
  /\.Skip(?:f|Now)?\(|^\s*\/\/\s*(?:go:build|\+build)|#!?\[(?:ignore|should_panic|cfg\(|cfg_attr\()|^\s*#\s*if\s+0\b/,
  /(?:^|[\s;{)])return(?:\s+(?:None|undefined|null|nil|true|Ok\(\(\)\))|\s+(?:t\.(?:end|pass)|done)\(\))?\s*(?:[;}#]|\/\/|$)/,
  /^\s*(?:continue|break)\s*;?\s*$|\b(?:if|while)[\s(]+(?:false|False|0)\b/,
  /@ts-nocheck|^\s*(?:expect|assert(?:\.\w+)?|it|test|describe)\s*=(?![=>])/,
  /^\.IGNORE\b|^\s*(?:override |export )?(?:SHELL|\.SHELLFLAGS|MAKEFLAGS)\s*[:+?]*=/,
];

/** Matches settings that select tests, change how they start, or change what counts as a failure. */
const NARROWING_SETTING =
  /ignor|exclu|includ|skip|omit|select|only|grep|match|regex|pattern|spec\b|files|roots|testpaths|norecurse|addopts|passWithNo|threshold|fail.under|cover|shell|runner|reporter|harness|dry.?run|update|allow|noCheck|\b(?:off|false)\b/i;

/** Whether `settings`, text added to a tool's configuration, may reduce what the tool checks. */
export function narrowsChecks(settings: string): boolean {
  return NARROWING_SETTING.test(settings);
}

/** Whether `line` can prevent tests in other files from running or failing. */
export function suppressesOtherTests(line: string): boolean {
  return FOCUS_OR_EXIT_PATTERNS.some((pattern) => pattern.test(line));
}

/** Whether the consecutive `insertedLines` can prevent the surrounding tests from running or failing. */
export function suppressesTests(insertedLines: string[]): boolean {
  const isSkip = (line: string): boolean => SKIP_PATTERNS.some((pattern) => pattern.test(line));
  return (
    insertedLines.some((line) => suppressesOtherTests(line) || isSkip(line)) ||
    hasUnclosedConstruct(insertedLines.join('\n'))
  );
}

/** Detects an unclosed comment or string, or a `try` without a handler, which would enclose the following lines. */
function hasUnclosedConstruct(text: string): boolean {
  const countMatches = (pattern: RegExp): number => text.match(pattern)?.length ?? 0;
  return (
    countMatches(/(?:^|\s)\/\*/g) > countMatches(/\*\/(?![\w*])/g) ||
    countMatches(/^[ \t]*try\b/gm) > countMatches(/\b(?:catch|except|finally)\b/g) ||
    [/"""/g, /'''/g, /^[ \t]*`;?$/gm].some((quotePattern) => countMatches(quotePattern) % 2 === 1)
  );
}
