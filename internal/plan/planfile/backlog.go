package planfile

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// A card is one task file of Backlog.md.
type card struct {
	*node
	fields yamlFields
	rank   []int // the numbers of its id
}

// readBacklog reads a folder of task files, and what lies beside it for the ids that they name.
func (d *draft) readBacklog(folder string) error {
	if _, err := os.Stat(filepath.Join(folder, "config.json")); err == nil {
		return ErrTeamFile
	}
	d.Format = Backlog
	root := filepath.Join(folder, "..")
	config := backlogConfig(root)
	d.Name = cmp.Or(config.one("project_name"), d.Name)
	statuses := config.all("statuses")

	cards := d.cardsIn(folder, true)
	if len(cards) == 0 && len(d.faults) == 0 && len(config) == 0 {
		return faultf(Place{File: folder}, "this folder holds no plan in a known format; a plan is %s", formats)
	}
	slices.SortStableFunc(cards, func(a, b card) int { return slices.Compare(a.rank, b.rank) })
	byID := map[string]*node{}
	index := func(c card) {
		for _, name := range []string{c.Key, numberIn(c.Key)} { // the prefix can be changed, and old references keep theirs
			byID[name] = cmp.Or(byID[name], c.node)
		}
	}
	for _, c := range cards {
		status := c.fields.one("status")
		// The last column of the board is the finished one.
		if c.state, c.why = stateOf(status); len(statuses) > 1 && strings.EqualFold(status, statuses[len(statuses)-1]) {
			c.state = finished
		}
		index(c)
		d.add(c.node)
	}
	for _, beside := range []string{"completed", "archive/tasks", "drafts"} {
		for _, c := range d.cardsIn(filepath.Join(root, beside), false) {
			if c.state = joint; beside == "drafts" {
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
	return nil
}

func backlogConfig(root string) yamlFields {
	for _, name := range []string{"../backlog.config.yml", "config.yml", "config.yaml"} {
		if src, err := load(filepath.Join(root, name)); err == nil {
			fields, _ := readYAML(src.text, 1, "project_name", "statuses") // without them the defaults hold
			return fields
		}
	}
	return nil
}

// cardsIn reads the task files of a folder. Only if they matter is one that cannot be read a fault.
func (d *draft) cardsIn(folder string, matter bool) (cards []card) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.IsDir() || !strings.EqualFold(filepath.Ext(entry.Name()), ".md") || strings.EqualFold(entry.Name(), "readme.md") {
			continue
		}
		c, err := readCard(filepath.Join(folder, entry.Name()))
		faults, failed := errors.AsType[Faults](err)
		switch {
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
	head, body, ok := frontMatter(src.text)
	if !ok {
		return card{}, faultf(Place{path, 1}, "a task of Backlog.md opens with its id and title between two lines of ---")
	}
	fields, bad := readYAML(head, 2, "id", "title", "status", "dependencies", "parent_task_id", "parent", "modified_files", "references", "documentation")
	if bad != nil {
		return card{}, faultf(Place{path, bad.line}, "a quote or a bracket of this value is not closed")
	}
	id := fields.one("id")
	if id == "" {
		return card{}, faultf(Place{path, 1}, "this task has no id")
	}
	c := card{fields: fields, node: &node{Task: Task{Key: cardID(id), Subject: fields.one("title"), Place: Place{path, 1}}, label: id}}
	c.body = paragraphs(withoutComments(body), section("Files:", strings.Join(fields.all("modified_files"), "\n")))
	c.context = paragraphs(section("See also:", strings.Join(append(fields.all("references"), fields.all("documentation")...), "\n")), "Backlog.md task "+id)
	for part := range strings.SplitSeq(numberIn(c.Key), ".") {
		number, _ := strconv.Atoi(part)
		c.rank = append(c.rank, number)
	}
	return c, nil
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
