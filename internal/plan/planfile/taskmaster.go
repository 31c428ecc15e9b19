package planfile

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"teamctl/internal/words"
)

const defaultTag = "master"

// tagsOf returns Task Master's lists by name. An old file is itself the only one.
func tagsOf(file gjson.Result) map[string]gjson.Result {
	tags := map[string]gjson.Result{}
	if field(file, "tasks").IsArray() {
		tags[defaultTag] = file
	} else if file.IsObject() {
		file.ForEach(func(name, list gjson.Result) bool {
			if field(list, "tasks").IsArray() {
				tags[name.Str] = list
			}
			return true
		})
	}
	return tags
}

// currentTag returns the list that Task Master itself would work on, unless that is empty and another is not.
func currentTag(path string, tags map[string]gjson.Result) string {
	var candidates []string
	if src, err := load(filepath.Join(filepath.Dir(path), "..", "state.json")); err == nil {
		candidates = append(candidates, gjson.Get(src.Text, "currentTag").Str)
	}
	for _, tag := range slices.Concat(candidates, []string{defaultTag}, slices.Sorted(maps.Keys(tags))) {
		if field(tags[tag], "tasks").Get("0").Exists() {
			return tag
		}
	}
	return slices.Min(slices.Collect(maps.Keys(tags)))
}

func (d *draft) readTaskMaster(src *Source, file gjson.Result, tag string) error {
	tags := tagsOf(file)
	names := slices.Sorted(maps.Keys(tags))
	if tag == "" {
		tag = currentTag(src.Path, tags)
		if len(tags) > 1 {
			d.notef("this is the tag %s; --tag chooses among %s", tag, words.Some(names))
		}
	}
	list, ok := tags[tag]
	if !ok {
		return faultf(Place{File: src.Path}, "it has no tag %q, only %s", tag, words.Some(names))
	}
	isOtherTools := func(task gjson.Result) bool {
		return isForeign(task) || !field(task, "id").Exists() || field(task, "name").Exists()
	}
	if slices.ContainsFunc(elements(field(list, "tasks")), isOtherTools) {
		return errOtherFormat
	}
	d.Format, d.Origin = TaskMaster, d.Origin+"#"+tag
	about := field(list, "metadata")
	d.Name, d.Brief = cmp.Or(textOf(about, "projectName"), textOf(field(list, "meta"), "projectName"), d.Name), textOf(about, "description")
	if tag != defaultTag {
		d.Name = tag
	}
	if strings.HasPrefix(d.Brief, "Tasks for ") && strings.HasSuffix(d.Brief, " context") { // the tool's own filler
		d.Brief = ""
	}

	byID, written := map[string]*node{}, map[*node]gjson.Result{}
	var add func(task gjson.Result, parent *node)
	add = func(task gjson.Result, parent *node) {
		id := textOf(task, "id")
		if parent != nil && !strings.HasPrefix(id, parent.Key+".") {
			id = parent.Key + "." + id
		}
		n := d.add(&node{Task: Task{Key: id, Subject: textOf(task, "title"), Place: src.at(task.Index)}, label: "task " + id})
		n.body = paragraphs(textOf(task, "description"), titled("Details:", textOf(task, "details")),
			titled("Acceptance criteria:", textOf(task, "acceptanceCriteria")), titled("Test strategy:", textOf(task, "testStrategy")))
		n.setStatus(textOf(task, "status"))
		if parent != nil {
			parent.adopt(n)
			if parent.state == finished {
				n.state = finished
			}
		}
		if byID[id] == nil {
			byID[id] = n
		} else if n.state == open && n.Key == id+"~2" {
			d.notef("%s: the id %s is used twice; what depends on it waits for the first", n.Place, id)
		}
		written[n] = task
		for _, part := range elements(field(task, "subtasks")) {
			add(part, n)
		}
	}
	for _, task := range elements(field(list, "tasks")) {
		add(task, nil)
	}
	for _, n := range d.nodes {
		for _, ref := range listed(field(written[n], "dependencies")) {
			id := strings.TrimSpace(strings.Trim(strings.TrimSuffix(ref.Raw, ".0"), `"`))
			target := byID[id]
			// In a subtask a plain number means a sibling, if there is one.
			if n.parent != nil && !strings.Contains(id, ".") {
				if sibling := byID[n.parent.Key+"."+id]; sibling != nil && (sibling != n || target == nil) {
					target = sibling
				}
			}
			if target == nil || target != n.parent {
				d.link(n, target, id, src.at(ref.Index))
			}
		}
	}
	return nil
}
