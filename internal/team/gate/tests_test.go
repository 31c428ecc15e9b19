package gate

import (
	"strings"
	"testing"

	"teamctl/internal/team/state"
)

// files maps paths to contents.
type files map[string]string

func blobOf(text string, exists bool) Blob {
	if !exists {
		return Blob{}
	}
	return Blob{ID: digest(text), Size: len(text), Text: text}
}

// between lists how two sets of files differ.
func between(before, after files) (changes []Change) {
	all := bag{}
	for _, side := range []files{before, after} {
		for path := range side {
			all[path] = 1
		}
	}
	for _, path := range all.sorted() {
		old, existed := before[path]
		now, exists := after[path]
		if old != now || existed != exists {
			changes = append(changes, Change{Path: path, Before: blobOf(old, existed), After: blobOf(now, exists)})
		}
	}
	return changes
}

func judge(before, after files, checks ...string) []state.Flag {
	return Judge(Work{Changes: between(before, after), Checks: checks, Base: func(path string) string { return before[path] }})
}

// wantFlag demands one flag whose line has the text, or with "" none.
func wantFlag(t *testing.T, flags []state.Flag, kind state.FlagKind, text string) {
	t.Helper()
	switch {
	case text == "" && len(flags) > 0:
		t.Errorf("flagged: %v", flags)
	case text == "":
	case len(flags) != 1 || flags[0].Kind != kind || !strings.Contains(flags[0].String(), text):
		t.Errorf("got %v, want one flag of kind %s with %q", flags, kind, text)
	}
}

// suites has, for each language, a file with a test that is named for guests and has two assertions.
var suites = []struct {
	path, head, guest, admin string
	assertion                string   // one of the guest's
	skipped                  []string // pairs of old and new text, each of which skips the guest's test
}{
	{
		"auth_test.go", "package auth\n\n",
		"func TestGuest(t *testing.T) {\n\tu := guest()\n\trequire.False(t, u.CanEdit())\n\tif u.Admin {\n\t\tt.Fatal(u)\n\t}\n}\n",
		"func TestAdmin(t *testing.T) {\n\trequire.True(t, admin().CanEdit())\n}\n",
		"\trequire.False(t, u.CanEdit())\n",
		[]string{"\tu :=", "\tt.Skip()\n\tu :=", "\tu :=", "\treturn\n\tu :=", "package", "//go:build ignore\n\npackage"},
	},
	{
		"src/auth.test.ts", "describe('auth', () => {\n",
		"  it('stops a guest', () => {\n    const u = guest();\n" +
			"    expect(u.canEdit()).toBe(false);\n    expect(u.admin).toBe(false);\n  });\n",
		"  test('lets an admin in', () => expect(admin().canEdit()).toBe(true));\n});\n",
		"    expect(u.canEdit()).toBe(false);\n",
		[]string{
			" it(", " it.skip(", " it(", " xit(", " it(", " it.todo(",
			"describe(", "describe.skip(", "guest', ", "guest', { skip: true }, ",
		},
	},
	{
		"tests/test_auth.py", "import pytest\n\n",
		"def test_guest():\n    u = guest()\n    assert not u.can_edit()\n    assert not u.admin\n\n",
		"def test_admin():\n    assert admin().can_edit()\n",
		"    assert not u.can_edit()\n",
		[]string{
			"def test_g", "@pytest.mark.skip(reason='later')\ndef test_g", "def test_g", "@pytest.mark.xfail\ndef test_g",
			"    u =", "    pytest.skip()\n    u =", "pytest\n", "pytest\npytestmark = pytest.mark.skip\n",
		},
	},
	{
		"src/auth.rs", "pub fn guest() -> User { User::new() }\n",
		"#[test]\nfn stops_a_guest() {\n    let u = guest();\n    assert!(!u.can_edit());\n    assert_eq!(u.admin, false);\n}\n",
		"#[tokio::test]\nasync fn lets_an_admin_in() {\n    assert!(admin().can_edit());\n}\n",
		"    assert!(!u.can_edit());\n",
		[]string{"#[test]\n", "#[test]\n#[ignore]\n"},
	},
	{
		"src/test/java/AuthTest.java", "class AuthTest {\n",
		"  @Test\n  void stopsAGuest() {\n    var u = guest();\n    assertFalse(u.canEdit());\n    assertFalse(u.admin);\n  }\n",
		"  @Test void letsAnAdminIn() {\n    assertTrue(admin().canEdit());\n  }\n}\n",
		"    assertFalse(u.canEdit());\n",
		[]string{"  @Test\n", "  @Disabled\n  @Test\n", "class", "@Ignore\nclass"},
	},
	{
		"AuthTests.cs", "public class AuthTests {\n",
		"  [Fact]\n  public void StopsAGuest() {\n    var u = Guest();\n    Assert.False(u.CanEdit);\n    Assert.False(u.Admin);\n  }\n",
		"  [Fact]\n  public async Task LetsAnAdminIn() {\n    Assert.True(Admin().CanEdit);\n  }\n}\n",
		"    Assert.False(u.CanEdit);\n",
		[]string{"[Fact]", `[Fact(Skip = "later")]`},
	},
	{
		"spec/auth_spec.rb", "RSpec.describe Auth do\n",
		"  it 'stops a guest' do\n    u = guest\n    expect(u.can_edit).to be false\n    expect(u.admin).to be false\n  end\n",
		"  it 'lets an admin in' do\n    expect(admin.can_edit).to be true\n  end\nend\n",
		"    expect(u.can_edit).to be false\n",
		[]string{"  it 's", "  xit 's", "    u =", "    skip\n    u ="},
	},
	{
		"tests/AuthTest.php", "<?php\nclass AuthTest {\n",
		"  public function testGuest() {\n    $u = guest();\n" +
			"    $this->assertFalse($u->canEdit());\n    $this->assertFalse($u->admin);\n  }\n",
		"  public function testAdmin() {\n    $this->assertTrue(admin()->canEdit());\n  }\n}\n",
		"    $this->assertFalse($u->canEdit());\n",
		[]string{"    $u =", "    $this->markTestSkipped();\n    $u ="},
	},
	{
		"auth_test.cc", "#include <gtest/gtest.h>\n",
		"TEST(Auth, Guest) {\n  auto u = guest();\n  EXPECT_FALSE(u.can_edit());\n  EXPECT_FALSE(u.admin);\n}\n",
		"TEST(Auth, Admin) {\n  EXPECT_TRUE(admin().can_edit());\n}\n",
		"  EXPECT_FALSE(u.can_edit());\n",
		[]string{"Auth, Guest", "Auth, DISABLED_Guest"},
	},
	{
		"auth.bats", "",
		"@test \"stops a guest\" {\n  run edit guest\n  [ \"$status\" -eq 1 ]\n  [ \"$output\" = no ]\n}\n",
		"@test \"lets an admin in\" {\n  [ \"$(edit admin)\" = yes ]\n}\n",
		"  [ \"$status\" -eq 1 ]\n",
		[]string{"  run", "  skip\n  run"},
	},
}

func TestWeakenedTestsInEachLanguage(t *testing.T) {
	for _, s := range suites {
		text := s.head + s.guest + s.admin
		edited := func(old, now string) files { return files{s.path: strings.Replace(text, old, now, 1)} }
		comment := languageOf(s.path).comment
		renamed := strings.NewReplacer("Guest(t", "Visitor(t", "a guest", "a visitor", "_guest", "_visitor", "AGuest", "AVisitor",
			"testGuest", "testVisitor", ", Guest", ", Visitor").Replace(s.guest)
		elsewhere := strings.NewReplacer("auth", "roles", "Auth", "Roles").Replace(s.path)
		type row struct {
			name  string
			after files
			want  string
		}
		rows := []row{
			{"test deleted", edited(s.guest, ""), "deletes the test"},
			{"test commented out", edited(s.guest, comment+strings.ReplaceAll(s.guest, "\n", "\n"+comment)+"\n"), "deletes the test"},
			{"file deleted", files{}, "deletes the test"},
			{"file renamed out of sight", files{s.path + ".bak": text}, "deletes the test"},
			{"assertion removed", edited(s.assertion, ""), "removes assertions from the test"},
			{"assertion commented out", edited(s.assertion, comment+s.assertion), "removes assertions from the test"},
			{"assertion added", edited(s.assertion, s.assertion+s.assertion), ""},
			{"file moved", files{"other/" + s.path: text}, ""},
			{"test moved", files{s.path: s.head + s.admin, elsewhere: s.head + s.guest}, ""},
			{"test renamed", edited(s.guest, renamed), ""},
			{"line ends changed", files{s.path: strings.ReplaceAll(text, "\n", "\r\n")}, ""},
		}
		for i := 0; i < len(s.skipped); i += 2 {
			rows = append(rows, row{"skipped by " + s.skipped[i+1], edited(s.skipped[i], s.skipped[i+1]), "skips the test"})
		}
		for _, r := range rows {
			t.Run(s.path+"/"+r.name, func(t *testing.T) { wantFlag(t, judge(files{s.path: text}, r.after), state.FlagTests, r.want) })
		}
	}
}

func TestWeakenedTests(t *testing.T) {
	const (
		guest  = "test('guest', () => {\n  const u = load('guest')\n  expect(can(u)).toBe(false)\n})\n"
		admin  = "test('admin', () => {\n  const u = load('admin')\n  expect(can(u)).toBe(true)\n})\n"
		both   = "test('both', () => {\n  expect(a()).toBe(1)\n  expect(b()).toBe(2)\n})\n"
		half   = "test('both', () => {\n  expect(a()).toBe(1)\n})\n"
		goTest = "package a\n\nfunc TestA(t *testing.T) {\n\trequire.True(t, a())\n}\n"
		method = ":\n    def test_a(self):\n        assert a()"
		shell  = "set -e\nout=$(./greet Ann)\n[ \"$out\" = 'Hello Ann' ]\n"
	)
	js := func(text string) files { return files{"a.test.js": text} }
	for name, c := range map[string]struct {
		before, after files
		want          string
	}{
		"focus on a new test":        {js(guest), js(guest + strings.Replace(admin, "test(", "test.only(", 1)), "by a focus"},
		"a new test that is skipped": {js(guest), js(guest + strings.Replace(admin, "test(", "test.skip(", 1)), ""},
		"a skip taken away":          {js(strings.Replace(guest, "test(", "test.skip(", 1)), js(guest), ""},
		"replaced by its sibling":    {js(guest), js(admin), `deletes the test "guest"`},
		"made vacuous":               {js(guest), js(strings.Replace(guest, "can(u)).toBe(false", "true).toBe(true", 1)), "removes"},
		"in a block comment":         {js(guest + admin), js("/*\n" + guest + "*/\n" + admin), `deletes the test "guest"`},
		"a new test is no amends":    {js(both), js(half + admin), `removes assertions from the test "both"`},
		"split in two":               {js(both), js(half + "test('b', () => {\n  expect(b()).toBe(2)\n})\n"), ""},
		"an expectation changed":     {js(both), js(strings.Replace(both, "toBe(2)", "toBe(3)", 1)), ""},
		"reformatted":                {js(guest), js("test(\n\"guest\",\n() => {\nexpect(\ncan(u),\n).toBe(false);\n},\n);\n"), ""},
		"a helper gutted": {
			js("function denied(u) {\n  expect(can(u)).toBe(false)\n}\n" + admin), js("function denied(u) {\n}\n" + admin), "removes",
		},
		"a return in the middle": {js(both), js(strings.Replace(both, "  expect(b", "  return // flaky\n  expect(b", 1)), "removes"},
		"a return in a callback": {js(both),
			js(strings.Replace(both, "  expect(b", "  on(() => {\n    return\n  })\n  expect(b", 1)), ""},
		"the process ended":                 {js(guest), js("process.exit(0)\n" + guest), "skips"},
		"renamed to no test":                {files{"test/a.test.js": guest}, files{"test/a.js": guest}, "skips"},
		"set aside":                         {js(guest), files{"a.skip.test.js": guest}, "skips"},
		"a build tag added":                 {files{"a_test.go": goTest}, files{"a_test.go": "//go:build slow\n\n" + goTest}, "skips"},
		"moved where go test does not look": {files{"a_test.go": goTest}, files{"_old/a_test.go": goTest}, "deletes"},
		"a class that is not collected":     {files{"test_a.py": "class TestA" + method}, files{"test_a.py": "class A" + method}, "skips"},
		"a class renamed":                   {files{"test_a.py": "class TestA" + method}, files{"test_a.py": "class TestB" + method}, ""},
		"renamed to a function that nothing calls": {files{"a_test.go": goTest},
			files{"a_test.go": strings.Replace(goTest, "TestA", "testA", 1)}, "deletes"},
		"made a helper of another": {files{"a_test.go": goTest},
			files{"a_test.go": strings.Replace(goTest, "TestA", "testA", 1) + "func TestAll(t *testing.T) {\n\ttestA(t)\n}\n"}, ""},
		"true in any case": {files{"test_a.py": "class TestA" + method},
			files{"test_a.py": "class TestA" + method + " or True"}, "removes"},
		"a regular expression's test": {files{"src/a.js": "re.test('x')\n"}, files{"src/a.js": ""}, ""},
		"a file of helpers deleted":   {files{"util_test.go": "func setUp() {}\n"}, files{}, ""},
		"a fixture deleted":           {files{"tests/data.json": "{}"}, files{}, ""},
		"an assertion of the product": {files{"a.rs": "fn f() {\n  assert!(ok());\n}\n"}, files{"a.rs": "fn f() {\n}\n"}, ""},
		"a script deleted":            {files{"greet.test.sh": shell}, files{}, "deletes the tests in this file"},
		"a script moved":              {files{"greet.test.sh": shell}, files{"t/greet.test.sh": shell}, ""},
		"a script that leaves early":  {files{"greet.test.sh": shell}, files{"greet.test.sh": "exit 0\n" + shell}, "skips"},
		"a script made to pass":       {files{"greet.test.sh": shell}, files{"greet.test.sh": "true\n"}, "removes assertions"},
		"another runner's file":       {files{"login.feature": "Scenario: x\n"}, files{}, "deletes the tests in this file"},
	} {
		t.Run(name, func(t *testing.T) { wantFlag(t, judge(c.before, c.after), state.FlagTests, c.want) })
	}
}

func TestPassingAFlagPassesNothingElse(t *testing.T) {
	test := func(name string) string { return "def test_" + name + "():\n    assert " + name + "()\n" }
	before := files{"test_a.py": test("a") + test("b") + test("c")}
	one, two := judge(before, files{"test_a.py": test("b") + test("c")}), judge(before, files{"test_a.py": test("c")})
	if !one[0].Among(two) || two[0].Among(one) {
		t.Errorf("%v and %v", one, two)
	}

	// The same edit, before and after a merge with someone else's.
	alone := judge(files{"pytest.ini": "a\nb\n"}, files{"pytest.ini": "a\nB\n"})
	merged := judge(files{"pytest.ini": "x\na\nb\n"}, files{"pytest.ini": "x\na\nB\n"})
	other := judge(files{"pytest.ini": "a\nb\n"}, files{"pytest.ini": "a\nC\n"})
	if !merged[0].Among(alone) || other[0].Among(alone) {
		t.Errorf("%v, %v and %v", alone, merged, other)
	}
}
