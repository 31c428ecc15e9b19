package planfile

import (
	"cmp"
	"path"
	"slices"
	"strings"
	"unicode"

	"teamctl/ownership"
)

// The words by which a sentence shows what it does with a file.
const (
	writing = ` add adds adding append build bump change changes configure create creates creating define delete describe document drop edit edits expand explain export extend extract file files fix
		generate implement implements init initialize initialise modify modifies move new output path port put record refactor register remove rename replace revise reword rewrite save scaffold set setup split
		touches translate update updates updating wire write writes writing `
	reading = ` check compare confirm consult ensure execute follow inspect read review run see study validate verify analyze analyse investigate reference references `
	citing  = ` according against based cf copy described defined documented e.g equivalent following from import imports like listed match matches matching mirror mirroring mirrors outlined per ref
		same similar specified than use uses using via `
	refusing = ` avoid don't except leave never untouched without read-only `

	// Chinese, Japanese and Korean have no spaces to tell these from their neighbours.
	writingWithin = `建立 创建 創建 新增 添加 更新 编写 編寫 撰写 撰寫 修改 作成 追加 작성`
	citingWithin  = `根据 根據 参考 參考 参照 參照 按照 依照 遵循 参见 參見 詳見 详见 참조 참고`

	documents  = ` .md .mdx .rst .adoc .pdf .docx `
	extensions = ` .astro .c .cc .cfg .cjs .conf .cpp .cs .css .csv .dart .el .ex .exs .go .gradle .graphql .h .hpp .html .ini .java .js .json .jsx .kt .lock .lua .mjs .mod .php .prisma .proto .py
		.rb .rs .scss .sh .sql .svelte .swift .tf .toml .ts .tsx .txt .vue .xml .yaml .yml .zig `
	bareNames = ` Makefile Dockerfile Justfile Gemfile Procfile .gitignore .gitattributes .dockerignore .editorconfig .env.example .eslintrc .npmrc .nvmrc .prettierrc LICENSE `
)

// A vocabulary is a set of words.
type vocabulary map[string]bool

func vocabularyOf(lists ...string) vocabulary {
	v := vocabulary{}
	for _, word := range strings.Fields(strings.Join(lists, " ")) {
		v[word] = true
	}
	return v
}

// A finder picks out the files that tasks name.
type finder struct {
	writing, reading, citing, refusing, documents, extensions, bareNames vocabulary

	exists, folders vocabulary          // the repository's files, and its top folders
	called          map[string][]string // paths by their last part
}

// A mention is a file that a task names.
type mention struct {
	path    string
	written bool
}

// findFiles gives each task the files that its ownership section grants, or
// else those that it is to write and no other task names.
func (d *draft) findFiles(tasks []*node, existing []string) {
	f := finder{
		writing: vocabularyOf(writing), reading: vocabularyOf(reading), citing: vocabularyOf(citing), refusing: vocabularyOf(refusing),
		documents: vocabularyOf(documents), extensions: vocabularyOf(extensions, documents), bareNames: vocabularyOf(bareNames),
		exists: vocabulary{}, folders: vocabulary{}, called: map[string][]string{},
	}
	know := func(file string) {
		if name := path.Base(file); name != file && len(f.called[name]) < 2 && !slices.Contains(f.called[name], file) {
			f.called[name] = append(f.called[name], file)
		}
	}
	for _, file := range existing {
		f.exists[file], f.folders[topOf(file)] = true, true
		know(file)
	}
	named := make([][]mention, len(tasks))
	for i, n := range tasks {
		if !n.verbatim {
			named[i] = f.mentions(n.Subject + "\n" + prose(n.body))
		}
		for _, m := range named[i] {
			know(m.path)
		}
	}
	namers := map[string][]int{}
	for i := range tasks {
		for j, m := range named[i] {
			m.path = f.inFull(m.path)
			named[i][j] = m
			if by := namers[strings.ToLower(m.path)]; len(by) == 0 || by[len(by)-1] != i {
				namers[strings.ToLower(m.path)] = append(by, i)
			}
		}
	}
	for i, n := range tasks {
		if d.readOwnership(n) {
			continue
		}
		for _, m := range named[i] {
			pattern := ownership.Literal(m.path)
			if m.written && m.path != "" && len(namers[strings.ToLower(m.path)]) == 1 &&
				len(n.Writes) < maxWrites && !slices.Contains(n.Writes, pattern) && (ownership.Set{pattern}).Validate() == nil {
				n.Writes = append(n.Writes, pattern)
			}
		}
	}
}

// inFull completes the name of a file that is elsewhere given with its folders.
// If that could be several, it returns nothing.
func (f *finder) inFull(name string) string {
	if f.exists[name] || f.bareNames[name] {
		return name
	}
	paths := f.called[path.Base(name)]
	if !strings.Contains(name, "/") && len(paths) > 1 {
		return ""
	}
	if at := slices.IndexFunc(paths, func(full string) bool { return strings.HasSuffix(full, "/"+name) }); at >= 0 && (!strings.Contains(name, "/") || !f.folders[topOf(name)]) {
		return paths[at]
	}
	return name
}

func topOf(file string) string {
	top, _, _ := strings.Cut(file, "/")
	return top
}

// readOwnership reports whether a task says outright what it owns.
func (d *draft) readOwnership(n *node) bool {
	text := n.Description
	if !n.verbatim {
		text = n.Subject + "\n" + n.body
		// "Files to modify" only names files, which another task may name too.
		if lower := strings.ToLower(text); !slices.ContainsFunc([]string{"ownership", "owns", "owned", "you own"}, func(w string) bool { return strings.Contains(lower, w) }) {
			return false
		}
	}
	reading := ownership.ReadDescription(text, n.Owns)
	stated := n.verbatim || len(reading.Specs) > 0 || reading.None || strings.Contains(strings.ToLower(text), "file ownership")
	if stated {
		n.Owns = reading.Specs
		for _, note := range reading.Notes {
			d.notef("%s: %s", n.Place, note)
		}
	}
	return stated
}

// A clause is what has been said so far in a sentence.
type clause struct {
	writes  bool // the latest verb writes
	reads   bool // or it only reads
	refused bool
	cited   int // for how many more words a path is only cited
	near    int // for how many more words a path is the object of a verb that writes
	before  string
	takes   bool // the verb takes something out of a file, so "from" does not cite
	edits   bool // the verb is one that is said of documents
}

func (f *finder) mentions(text string) (found []mention) {
	var lead clause // of a line such as "Files:", for the list beneath it
	first := true
	for line := range strings.SplitSeq(text, "\n") {
		c := lead
		// A task's title needs no verb: "Login page in web/login.tsx".
		c.writes = c.writes || first
		from, outer := len(found), c // outer holds while a remark in brackets goes on
		named := -1                  // a file that may be followed by its folder, as in "a.go in api/"
		for raw := range strings.FieldsSeq(spaced(line)) {
			if raw[0] == '(' {
				outer = c
			}
			word := strings.TrimRight(strings.TrimLeft(raw, "*([\"'`“"), "*)]\"'`”.,;:!?")
			if file := f.fileIn(word); file != "" {
				if !f.exists[file] && !strings.Contains(file, "/") {
					named = len(found)
				}
				heads := first && c.before == "" && strings.HasSuffix(raw, ":") // "docs/use.md: explain the flags"
				found = append(found, mention{file, heads || c.isWritten(f.documents[strings.ToLower(path.Ext(file))], raw)})
				c.cited = min(c.cited, 2) // "from a.go to b.go"
			} else if named >= 0 && strings.HasSuffix(word, "/") && (c.before == "in" || c.before == "under" || c.before == "into") {
				found[named].path, named = cmp.Or(f.fileIn(word+found[named].path), found[named].path), -1
			} else if word = strings.ToLower(strings.ReplaceAll(word, "’", "'")); word == "read-only" && len(found) > from {
				found[len(found)-1].written = false
			} else if strings.ContainsFunc(word, unicode.IsLetter) && word != "and" && word != "or" {
				f.hear(&c, word)
			}
			if end := strings.TrimRight(raw, "*`\"'"); strings.HasSuffix(end, ";") || strings.HasSuffix(end, ".") && word != "e.g" && strings.ContainsFunc(word, unicode.IsLetter) {
				c, named = clause{}, -1
			} else if strings.HasSuffix(strings.TrimRight(end, ",:"), ")") && (raw[0] == '(' || !strings.Contains(raw, "(")) {
				c = outer
			}
		}
		trimmed := strings.TrimSpace(line)
		switch {
		case len(found) == from && !first && (strings.HasSuffix(strings.TrimRight(trimmed, "*_"), ":") || strings.HasPrefix(trimmed, "#")):
			lead = c
		case len(found) == from && trimmed != "":
			lead = clause{}
		}
		first = false
	}
	return found
}

// spaced parts a line's paths from the Chinese, Japanese or Korean text that touches them.
func spaced(line string) string {
	if !strings.ContainsFunc(line, isWide) {
		return line
	}
	var b strings.Builder
	last := ' '
	for _, r := range line {
		switch {
		case r == '（':
			b.WriteByte(' ')
			r = '('
		case r == '）':
			b.WriteByte(')')
			r = ' '
		case isWide(r) && !unicode.IsLetter(r):
			r = ' '
		case isWide(r) != isWide(last) && !strings.ContainsRune("/._-()", r) && !strings.ContainsRune("/_-(", last): // docs/설계.md is one word
			b.WriteByte(' ')
		}
		b.WriteRune(r)
		last = r
	}
	return b.String()
}

func isWide(r rune) bool { return r >= 0x3000 && r <= 0xd7ff || r >= 0xff00 && r <= 0xffef }

func holdsOneOf(word, list string) bool {
	return strings.ContainsFunc(word, isWide) && slices.ContainsFunc(strings.Fields(list), func(part string) bool { return strings.Contains(word, part) })
}

func (f *finder) hear(c *clause, word string) {
	c.cited, c.near = max(0, c.cited-1), max(0, c.near-1)
	switch {
	case holdsOneOf(word, citingWithin):
		word = "per"
	case holdsOneOf(word, writingWithin):
		word, c.cited = "write", 0
	case strings.HasSuffix(word, "於"), strings.HasSuffix(word, "于"):
		word = "in"
	}
	switch {
	case f.refusing[word], word == "not" && slices.Contains([]string{"", "do", "does", "must", "should", "shall", "will", "may", "but"}, c.before):
		c.refused = true
	case word == "from" && c.takes:
	case word == "for" && (c.before == "test" || c.before == "tests"):
		c.cited = 1
	case f.citing[word], word == "not":
		c.cited = 3
	case f.reading[word] && (!c.writes || c.before == "" || word == "see" || c.near == 0 && word == "read"), f.reading[word] && opensItem(c.before):
		c.writes, c.reads = false, true
	case f.writing[word] && (!c.reads || !strings.HasPrefix(word, "file")) && c.cited == 0:
		c.writes, c.reads, c.near = true, false, 3
		c.takes = c.takes || slices.Contains([]string{"remove", "delete", "drop", "move", "extract"}, word)
		c.edits = c.edits || !slices.Contains([]string{"implement", "implements", "build", "port", "wire", "configure", "set", "setup"}, word)
	case (word == "in" || word == "to" || word == "into") && c.cited < 2:
		c.cited = 0
	}
	c.before = word
}

// opensItem reports whether a word is an id or a tag, such as T012 or US1.
func opensItem(word string) bool { return strings.ContainsFunc(word, unicode.IsDigit) }

func (c *clause) isWritten(isDocument bool, raw string) bool {
	if !c.writes || c.refused || c.cited > 0 {
		return false
	}
	// A document is cited far more often than it is written.
	return !isDocument || c.edits && raw[0] != '(' && (c.near > 1 || c.before == "in" || c.before == "to" || c.before == "into")
}

// fromRoot makes "/src/a.go" and "/home/ann/shop/src/a.go" relative, if the repository has a src.
func (f *finder) fromRoot(rooted string) string {
	found, rest := rooted, rooted[1:]
	inCheckout := slices.Contains([]string{"Users", "home", "workspace", "workspaces", "mnt"}, topOf(rest))
	for more := true; more; {
		if f.exists[rest] {
			return rest
		}
		if f.folders[topOf(rest)] {
			found = rest
		}
		_, rest, more = strings.Cut(rest, "/")
		more = more && inCheckout
	}
	return found
}

// fileIn returns the path of a file in the repository that a word is, or nothing.
func (f *finder) fileIn(word string) string {
	if !strings.Contains(word, ".") && !f.bareNames[path.Base(word)] && (!strings.Contains(word, "/") || !f.exists[word]) {
		return ""
	}
	if text, target, linked := strings.Cut(word, "]("); linked {
		word = cmp.Or(f.fileIn(target), strings.Trim(text, "`"))
	}
	if strings.Contains(word, "://") {
		return ""
	}
	word, _, _ = strings.Cut(word, ":") // a.go:12
	word, _, _ = strings.Cut(word, "#")
	word = strings.TrimPrefix(strings.TrimRight(word, "`"), "./")
	if strings.HasPrefix(word, "/") {
		word = f.fromRoot(word)
	}
	name, ext := path.Base(word), path.Ext(word)
	top, _, inFolder := strings.Cut(word, "/")
	switch {
	case f.exists[word]:
		return word
	case top == "" || top == ".." || strings.ContainsAny(word, "*?{}<>$~@=\\|,`\"'") || strings.Count(word, "(") != strings.Count(word, ")") || strings.HasSuffix(word, "/"):
		return ""
	case inFolder && (f.extensions[path.Ext(top)] || slices.Contains([]string{".com", ".org", ".io", ".net", ".dev"}, path.Ext(top))): // a.go/b.go, example.com/x.js
		return ""
	case f.bareNames[name]:
		return word
	case !f.extensions[strings.ToLower(ext)] || name == ext:
		if inFolder && len(ext) > 2 && len(ext) < 7 && !strings.ContainsFunc(ext[1:], func(r rune) bool { return !unicode.IsLower(r) }) {
			return word
		}
		return ""
	case ext == ".js" && (!inFolder || unicode.IsUpper(rune(top[0]))) && unicode.IsUpper(rune(name[0])) && len(f.called[name]) == 0: // Node.js
		return ""
	}
	return word
}
