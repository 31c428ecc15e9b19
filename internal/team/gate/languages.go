package gate

import (
	"path"
	"strings"
	"sync"
)

// language says how tests are written in some kinds of file. Each pattern is
// tried on one line without its comments, and may be nil.
type language struct {
	extensions string
	comment    string // starts a comment that runs to the end of the line
	inline     bool   // its tests may stand in any source file

	test   pattern // starts a test; the last group that matches is its name
	marker pattern // makes a test of the next scope
	scope  pattern // starts a function, class or group, named likewise

	skipNext pattern // switches off the next test or scope
	skip     pattern // switches off the test or scope that it is in
	hides    pattern // starts a class whose tests the runner does not collect, unless its name begins with Test
	focus    pattern // switches off all other tests
	assert   pattern
}

// quoted matches the first argument of a call, if that is a string.
const quoted = `\s*(?:'([^']*)|"([^"]*)|` + "`([^`]*))?"

// helpers matches a call of a function whose name says that it asserts.
const helpers = `\b_?(?i:assert|expect|verify|check|require|ensure|must)[A-Z_]\w*[!(]`

var languages = sync.OnceValue(func() []*language {
	return []*language{
		{
			extensions: ".go", comment: "//",
			test:  lazy(`^func (?:\([^)]*\) )?((?:Test|Fuzz|Example)\w*)\(|^\s*(?:It|Specify)\("([^"]*)`),
			scope: lazy(`^func (?:\([^)]*\) )?(\w+)`),
			skip:  lazy(`\b(?:t|tb|f|T\(\))\.Skip(?:f|Now)?\(|\b[XP](?:It|Describe|Context)\(`),
			focus: lazy(`\bF(?:It|Describe|Context)\(`),
			assert: lazy(`\b(?:t|tb|f)\.(?:Error|Fatal|Fail)\w*\(|\b(?:assert|require|is|qt)\.\w+\(|\bExpect\(|^\s*[\w.]+\((?:t|` +
				`tb)[,)]|// Output:|` + helpers),
		},
		{
			extensions: ".js .jsx .mjs .cjs .ts .tsx .mts .cts .dart", comment: "//",
			test: lazy(`(?:^|[\s;(>]|\b(?:t|Deno)\.)[xf]?(?:it|test|specify)(?:\.(?:only|skip|todo|concurrent|serial|fail\w*|fixme|` +
				`each|for|\w+If))*[(\x60]` + quoted),
			scope: lazy(`\b[xf]?(?:describe|suite|context|group)(?:\.\w+)*\(` + quoted + `|^(?:export )?(?:async )?function (\w+)`),
			skip: lazy(`\b(?:it|test|specify|describe|suite|context|t|ctx|this)(?:\.\w+)*\.(?:skip|skipIf|runIf|todo|fixme|fails|` +
				`failing)\b|` +
				`(?:^|[\s;(])x(?:it|test|describe|context)\(|\b(?:it|test|describe|suite)\(.*[{,]\s*(?:skip|todo):\s*[^f\s]|^\s*(?:skip|` +
				`todo): true|^\s*\}, *skip:|^\s*process\.exit\(0?\)`),
			focus: lazy(`\b(?:it|test|specify|describe|suite|context|t)(?:\.\w+)*\.only\b|(?:^|[\s;(])f(?:it|describe)\(['"\x60]|` +
				`\b(?:it|test|describe)\(.*\bonly:\s*true`),
			assert: lazy(`@ts-expect-error|\bexpect(?:\.\w+)?[(<]|\bexpect[A-Z]\w*<|\bassert(?:\.\w+)*\(|\.should\b|` +
				`\bt\.(?:` + tapAssertions + `)\w*\(|` + helpers),
		},
		{
			extensions: ".py", comment: "#",
			test:     lazy(`^\s*(?:async )?def (test\w*)\(`),
			scope:    lazy(`^(?: {4}|\t)?(?:class|(?:async )?def) (\w+)`),
			skipNext: lazy(`^\s*@(?:\w+\.)*(?:skip\w*|xfail|expectedFailure)\b`),
			skip: lazy(`\bpytest\.(?:skip|xfail|importorskip)\(|\bskipTest\(|\bSkipTest\b|^\s*pytestmark\b.*(?:skip|xfail)|` +
				`__test__ = False`),
			hides:  lazy(`^class (\w+)(?:\((?:object)?\))?:`),
			assert: lazy(`^\s*assert\b|\.assert\w*\(|\b(?:pytest\.)(?:raises|warns|fail)\(|\bself\.fail\(|` + helpers),
		},
		{
			extensions: ".rs", comment: "//", inline: true,
			marker:   lazy(`^\s*#\[(?:\w+::)*(?:test|rstest|test_case)\b`),
			scope:    lazy(`\bfn (\w+)`),
			skipNext: lazy(`^\s*#\[(?:ignore\b|cfg_attr\(.*\bignore\b|cfg\(.*(?:any\(\)|(?i:false|never|disabled)))`),
			assert:   lazy(`\b\w*assert\w*!|#\[should_panic|` + helpers),
		},
		{
			extensions: ".java .kt .scala .groovy .cs", comment: "//",
			marker: lazy(`^\s*(?:@(?:\w+\.)*(?:Test|ParameterizedTest|RepeatedTest)\b|\[(?:Fact|Theory|Test|TestCase|TestMethod)\b)`),
			scope:  lazy(`\b(?:void|fun|class|Task|def) +(\w+|\x60[^\x60]*)`),
			skipNext: lazy(`^\s*(?:@(?:Disabled\w*|Ignore)\b|\[(?:Ignore|Explicit)\b|\[(?:Fact|Theory)\(.*\bSkip\b|` +
				`@Test\(.*enabled *= *false)`),
			skip:   lazy(`\bassume(?:True|False|That)\(|\bAssert\.(?:Ignore|Inconclusive|Skip)\w*\(`),
			assert: lazy(`\b\w*Assert\.\w+|\b(?:verify|fail)\(|\.Should\(\)|\bshould[A-Z]\w*|\.andExpect\(|` + helpers),
		},
		{
			extensions: ".rb .exs", comment: "#",
			test:     lazy(`^\s*(?:[xf]?(?:it|specify|scenario|test)\b[ (]` + quoted + `|def (test_\w+))`),
			scope:    lazy(`^\s*(?:(?:RSpec\.)?[xf]?(?:describe|context)[ (](.*)|(?:def|defp|class) (\w+))`),
			skipNext: lazy(`^\s*@(?:module)?tag :?skip`),
			skip:     lazy(`^\s*(?:skip|pending|x(?:it|specify|scenario|describe|context))\b|, (?::skip\b|skip: )`),
			focus:    lazy(`^\s*f(?:it|describe|context)\b[ (]|, (?::focus\b|focus: true)`),
			assert:   lazy(`\b(?:expect\b|is_expected|assert|refute)|\.(?:should|must_|wont_)`),
		},
		{
			extensions: ".php .swift", comment: "//",
			test:   lazy(`\bfunc(?:tion)? (test\w*)|^\s*(?:it|test)\(` + quoted),
			marker: lazy(`^\s*(?:#\[Test\]|@Test\b)`),
			scope:  lazy(`\b(?:func|function|class) (\w+)`),
			skip:   lazy(`\bmarkTest(?:Skipped|Incomplete)\(|->(?:skip|todo)\(|\bXCTSkip\w*\(|\.disabled\(`),
			focus:  lazy(`->only\(\)`),
			assert: lazy(`\bXCT(?:Assert|Fail|Unwrap)\w*\(|\bexpect\(|#require\(|` + helpers),
		},
		{
			extensions: ".c .cc .cpp .cxx", comment: "//",
			test: lazy(`^\s*(?:TEST(?:_[FP])?\((?:\w+, *)(?:DISABLED_)?(\w+)|(?:TEST_CASE|SCENARIO)\(` + quoted + `|` +
				`(?:static )?(?:void|int) (test_?\w+)\()`),
			scope:  lazy(`^\w[\w :*&<>]* \*?(\w+)\(`),
			skip:   lazy(`\bDISABLED_\w+|\b(?:GTEST_)?SKIP\(`),
			assert: lazy(`\b(?:\w*ASSERT|EXPECT|REQUIRE|CHECK)\w*\(|\bassert\(|` + helpers),
		},
		{
			extensions: ".sh .bash .bats", comment: "#",
			test:   lazy(`^\s*(?:@test` + quoted + `|(?:function )?(test_?\w+) *\(\))`),
			skip:   lazy(`^\s*skip\b`),
			focus:  lazy(`bats:focus`),
			assert: lazy(`^\s*(?:! )?(?:\[\[? |test |diff |cmp )|\bgrep -\w*q|\b(?:exit|return) [1-9]|\b(?:assert\w*|fail)\b`),
		},
	}
})

// tapAssertions begin the names of the assertions of node:test, tap, tape and AVA.
const tapAssertions = `is|not|ok|true|truthy|false|falsy|equal|same|strict|deep|like|match|has|throws|rejects|resolves|` +
	`doesNot|error|fail|type|snapshot|regex`

func languageOf(file string) *language {
	for _, l := range languages() {
		if isOneOf(path.Ext(file), l.extensions) {
			return l
		}
	}
	return nil
}

// outOfSight reports whether a test's runner is likely to miss it in its new file.
func outOfSight(old, now string) bool {
	const setAside = ".skip .disabled /disabled /skipped /quarantine /node_modules/ _windows_test _plan9_test"
	isSetAside := func(file string) bool { return containsAny("/"+strings.ToLower(file), setAside) }
	losesName := isNamedAsTest(old) && !isNamedAsTest(now) && path.Dir(old) == path.Dir(now) && !languageOf(now).inline
	return losesName || isSetAside(now) && !isSetAside(old)
}

var testName = lazy(`(?:^|[._-])(?i:tests?|tst|spec|cy|e2e)(?:[._-]|$)|[a-z](?:Tests?|Spec|IT)$`)

// isNamedAsTest reports whether a file's own name says that it holds tests.
func isNamedAsTest(file string) bool {
	name, extension := path.Base(file), path.Ext(file)
	switch extension {
	case ".go":
		return strings.HasSuffix(name, "_test.go") && !containsAny("/"+file, "/_ /. /testdata/") // go test passes those over
	case ".py":
		return strings.HasPrefix(name, "test") || strings.HasSuffix(name, "_test.py")
	case ".bats", ".feature", ".txtar", ".t":
		return true
	}
	isSource := languageOf(file) != nil || isOneOf(extension, ".dart .lua .clj .hs .ml .zig .erl .pl .ps1 .sql .R")
	return isSource && testName().MatchString(strings.TrimSuffix(name, extension))
}

// isTestFile reports whether a test runner may take tests from a file, going by its name and its folder.
func isTestFile(file string) bool {
	if isNamedAsTest(file) {
		return true
	}
	byNameOnly := isOneOf(path.Ext(file), ".go .py")
	return !byNameOnly && languageOf(file) != nil && containsAny("/"+strings.ToLower(file), "/test/ /tests/ /__tests__/ /spec/ /e2e/")
}
