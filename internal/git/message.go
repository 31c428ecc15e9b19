package git

import (
	"context"
	"strconv"
	"strings"
)

// Message is what a commit says of itself.
type Message struct {
	Commit   Hash
	Parents  []Hash
	Subject  string
	Body     string   // without the trailers
	Trailers []string // each as one line, "Key: value"
}

// Messages reads the commits that the tips reach and the known ones do not, parents before children.
func (r Repo) Messages(ctx context.Context, tips, known []Hash) ([]Message, error) {
	return r.messages(ctx, tips, known)
}

// Mentioning is Messages for only the commits whose message holds a text.
func (r Repo) Mentioning(ctx context.Context, text string, tips, known []Hash) ([]Message, error) {
	return r.messages(ctx, tips, known, "--fixed-strings", "--grep="+text)
}

func (r Repo) messages(ctx context.Context, tips, known []Hash, filter ...string) ([]Message, error) {
	args := []string{
		"log", "-z", "--reverse", "--topo-order", "--no-show-signature", "--no-notes", "--encoding=UTF-8", "--ignore-missing", "--stdin",
		"--format=%H %P%x00%s%x00%b%x00%(trailers)%x00%(trailers:only,unfold)",
	}
	out, err := r.output(ctx, selecting(tips, known), append(args, filter...)...)
	var messages []Message
	const perCommit = 5
	for fields := strings.Split(string(out), "\x00"); len(fields) >= perCommit; fields = fields[perCommit:] {
		hashes, body, block := hashesIn(fields[0]), fields[2], fields[3]
		trailers := split(fields[4], '\n')
		// Git takes a last paragraph for trailers if a quarter of its lines are. The others are kept.
		var prose strings.Builder
		for line := range strings.Lines(block) {
			key, _, _ := strings.Cut(line, ":")
			if isProse := line[0] != ' ' && line[0] != '\t' && !strings.Contains("\n"+fields[4], "\n"+key+":"); isProse {
				prose.WriteString(line)
			}
		}
		body = strings.TrimSuffix(strings.TrimSpace(body), strings.TrimSpace(block)) + prose.String()
		messages = append(messages, Message{hashes[0], hashes[1:], fields[1], strings.TrimSpace(body), trailers})
	}
	return messages, err
}

// Subjects lists those of the latest commits up to tip that are no merges.
func (r Repo) Subjects(ctx context.Context, tip Hash, most int) ([]string, error) {
	out, err := r.run(ctx, "log", "--no-merges", "--no-show-signature", "--encoding=UTF-8", "--format=%s",
		"--max-count="+strconv.Itoa(most), string(tip), "--")
	return split(out, '\n'), err
}
