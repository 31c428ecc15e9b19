package taskgraph

import (
	"fmt"
	"strings"
	"unicode"

	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
)

func title(task *state.Task) string {
	return fmt.Sprintf("#%d %s", task.ID, safetext.Excerpt(task.Subject, 60))
}

// Mermaid writes the graph as a Mermaid flowchart.
func (g Graph) Mermaid() string {
	var out strings.Builder
	out.WriteString("flowchart LR\n")
	for _, task := range g.Tasks {
		fmt.Fprintf(&out, "  t%d[\"%s<br>%s\"]:::%s\n", task.ID, mermaidText(title(task)), mermaidText(Caption(task)), MarkOf(task).State)
	}
	for _, edge := range g.Edges {
		fmt.Fprintf(&out, "  t%d --> t%d\n", edge.From, edge.To)
	}
	for _, mark := range []Mark{Working, Ready, Blocked, Completed, Cancelled} {
		fmt.Fprintf(&out, "  classDef %s fill:%s,stroke:#6b7280,color:#111827\n", mark.State, mark.Fill)
	}
	return out.String()
}

// mermaidText writes punctuation as entity codes, since a label is read as
// Markdown, HTML, mathematics and icon names.
func mermaidText(text string) string {
	var out strings.Builder
	for _, c := range text {
		if c > unicode.MaxASCII || unicode.IsLetter(c) || unicode.IsDigit(c) || strings.ContainsRune(" ,./-", c) {
			out.WriteRune(c)
		} else {
			fmt.Fprintf(&out, "#%d;", c)
		}
	}
	return out.String()
}

// DOT writes the graph for Graphviz.
func (g Graph) DOT() string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")
	var out strings.Builder
	out.WriteString("digraph tasks {\n  rankdir=LR;\n  node [shape=box, style=\"rounded,filled\", fontname=\"sans-serif\"];\n")
	for _, task := range g.Tasks {
		fmt.Fprintf(&out, "  t%d [label=\"%s\\n%s\", fillcolor=%q];\n",
			task.ID, escape.Replace(title(task)), Caption(task), MarkOf(task).Fill)
	}
	for _, edge := range g.Edges {
		fmt.Fprintf(&out, "  t%d -> t%d;\n", edge.From, edge.To)
	}
	return out.String() + "}\n"
}
