package planfile

import (
	"cmp"
	"errors"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// A card is one task file of Backlog.md.
type card struct {
	*node
	fields  yamlFields
	rank    []int   // the numbers of its id
	ordinal float64 // where it was dragged to on the board; the others come last
}

// readBacklog reads a folder of task files, and what lies beside it for the ids that they name.
func (d *draft) readBacklog(folder string) error {
	if _, err := os.Stat(filepath.Join(folder, "config.json")); err == nil {
		return ErrTeamFile
	}
	if isBeadsFolder(folder) {
		return faultf(Place{File: folder}, "Beads has written no issues.jsonl here; make one with `bd export -o .beads/issues.jsonl`")
	}
	d.Format = Backlog
	root := filepath.Join(folder, "..")
	config := backlogConfig(root)
	d.Name = cmp.Or(config.one("project_name"), d.Name)
	statuses := config.all("statuses")

	cards := d.cardsIn(folder, true)
	if len(cards) == 0 && len(d.faults) == 0 && len(config) == 0 {
		return faultf(Place{File: folder}, "this folder holds no tasks.md, tasks.json, issues.jsonl or Backlog.md tasks; name the plan's file")
	}
	slices.SortStableFunc(cards, func(a, b card) int {
		return cmp.Or(cmp.Compare(a.ordinal, b.ordinal), slices.Compare(a.rank, b.rank))
	})
	byID := map[string]*node{}
	index := func(c card) {
		for _, name := range []string{c.Key, numberIn(c.Key)} { // the prefix can be changed, and old references keep theirs
			byID[name] = cmp.Or(byID[name], c.node)
		}
	}
	for _, c := range cards {
		status := c.fields.one("status")
		c.setStatus(status)
		// The last column of the board is the finished one.
		if len(statuses) > 1 && strings.EqualFold(status, statuses[len(statuses)-1]) {
			c.state = finished
		}
		index(c)
		d.add(c.node)
	}
	for _, beside := range []string{"completed", "archive/tasks", "drafts"} {
		for _, c := range d.cardsIn(filepath.Join(root, beside), false) {
			c.state = joint
			if beside == "drafts" {
				c.state = shelved
			}
			index(c)
			d.add(c.node)
		}
	}
	find := func(ref string) *node { return cmp.Or(byID[cardID(ref)], byID[numberIn(cardID(ref))]) }
	for _, c := range cards {
		for _, ref := range c.fields.all("dependencies") {
			d.link(c.node, find(ref), ref, Place{c.Place.File, c.fields["dependencies"].line})
		}
		if parent := find(cmp.Or(c.fields.one("parent_task_id"), c.fields.one("parent"))); parent != nil && parent.state != joint {
			parent.adopt(c.node)
		}
	}
	d.leaveBegunToOthers()
	return nil
}

// isBeadsFolder reports whether a folder is that of Beads, which keeps its issues in a database.
func isBeadsFolder(folder string) bool {
	full, _ := filepath.Abs(folder)
	return filepath.Base(full) == ".beads" || isFolder(filepath.Join(folder, "embeddeddolt")) || isFolder(filepath.Join(folder, "dolt"))
}

func backlogConfig(root string) yamlFields {
	for _, name := range []string{"../backlog.config.yml", "config.yml", "config.yaml"} {
		if src, err := load(filepath.Join(root, name)); err == nil {
			fields, _ := readYAML(src.Text, Place{}) // without them the defaults hold
			return fields
		}
	}
	return nil
}

// cardsIn reads the task files of a folder. Only if they matter is one that cannot be read a fault.
func (d *draft) cardsIn(folder string, matter bool) (cards []card) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if entry.IsDir() && matter {
			d.notef("%s: passed over, as Backlog.md reads no folder within its tasks; import it by itself", path)
		}
		if entry.IsDir() || !strings.EqualFold(filepath.Ext(path), ".md") || strings.EqualFold(entry.Name(), "readme.md") {
			continue
		}
		c, err := readCard(path)
		faults, failed := errors.AsType[Faults](err)
		switch {
		case errors.Is(err, errNoCard):
			if matter {
				d.notef("%s: passed over, as %v", path, err)
			}
		case !failed:
			cards = append(cards, c)
		case matter:
			d.faults = append(d.faults, faults...)
		}
	}
	return cards
}

func readCard(path string) (card, error) {
	src, err := load(path)
	if err != nil {
		return card{}, err
	}
	if strings.TrimSpace(src.Text) == "" {
		return card{}, faultf(Place{File: path}, "it is empty")
	}
	head, body, ok := frontMatter(src.Text)
	if !ok && strings.HasPrefix(strings.TrimSpace(body), "---") {
		return card{}, faultf(Place{path, 1}, "the --- that opens this task's fields is not closed by another")
	}
	fields, err := readYAML(head, Place{path, 1})
	if err != nil {
		return card{}, err
	}
	fields.complete(filepath.Base(path), body)
	id := fields.one("id")
	if id == "" {
		return card{}, errNoCard
	}
	c := card{fields: fields, node: &node{Task: Task{Key: cardID(id), Subject: fields.one("title"), Place: Place{path, 1}}, label: id}}
	c.body = paragraphs(withoutComments(body), titled("Files:", strings.Join(fields.all("modified_files"), "\n")))
	references := slices.Concat(fields.all("references"), fields.all("documentation"))
	c.context = paragraphs(titled("See also:", strings.Join(references, "\n")), "Backlog.md task "+id)
	for part := range strings.SplitSeq(numberIn(c.Key), ".") {
		number, _ := strconv.Atoi(part)
		c.rank = append(c.rank, number)
	}
	c.ordinal, err = strconv.ParseFloat(fields.one("ordinal"), 64)
	if err != nil {
		c.ordinal = math.Inf(1)
	}
	return c, nil
}

var errNoCard = errors.New("it has no id, in its fields or in its name")

var cardText = sync.OnceValue(func() (m struct{ name, title, status *regexp.Regexp }) {
	m.name = regexp.MustCompile(`^([A-Za-z]+-\d+(?:\.\d+)*)(?:[ _-]+(.*))?\.\w+$`)
	m.title = regexp.MustCompile(`(?im)^# +(?:task[ -]?[\d.]*\s*[:–—-]\s*)?(.+)`)
	m.status = regexp.MustCompile(`(?im)^[#*_ -]*status[*_]*[:\n][*_\s]*[^\pL\n]*([\pL']+(?: [\pL']+)?)`)
	return m
})

// complete takes from a file's name and text what one written by hand lacks in its fields.
func (f yamlFields) complete(name, body string) {
	from := func(key string, pattern *regexp.Regexp, text string, group int) {
		if f.one(key) == "" {
			if at := pattern.FindStringSubmatch(text); at != nil {
				f[key] = yamlField{line: 1, values: at[group : group+1]}
			}
		}
	}
	m := cardText()
	from("id", m.name, name, 1)
	from("title", m.title, body, 1)
	from("title", m.name, name, 2)
	from("status", m.status, body, 1)
}

// cardID gives an id its one spelling: "TASK-007.01" is "task-7.1".
func cardID(id string) string {
	id = strings.ToLower(strings.TrimSpace(id))
	number := numberIn(id)
	parts := strings.Split(number, ".")
	for i, part := range parts {
		if n, err := strconv.Atoi(part); err == nil {
			parts[i] = strconv.Itoa(n)
		}
	}
	return strings.TrimSuffix(id, number) + strings.Join(parts, ".")
}

func numberIn(id string) string { return id[strings.LastIndexByte(id, '-')+1:] }
