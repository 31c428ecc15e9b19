package state

import (
	"crypto/rand"
	"fmt"
	"strconv"
	"strings"
	"time"

	"teamctl/internal/fail"
	"teamctl/internal/git"
	"teamctl/internal/safetext"
	"teamctl/internal/words"
)

// Name is a team's name. Like MemberName and MemberType it is safe in a path,
// a ref and a command line.
type Name string

// MemberName is a member's exact name.
type MemberName string

// MemberType is a member's role, such as implementer or tester.
type MemberType string

// ID tells a team from an earlier one of the same name.
type ID string

// CloneID names one clone of the repository without saying where it is.
type CloneID string

// TaskID is a task's number, from 1. Zero is no task.
type TaskID int

// MessageID names a message wherever it ends up in the branch's order.
type MessageID string

// Ref is the team's coordination branch.
func (n Name) Ref() git.Ref { return git.Ref("refs/heads/teamctl/" + n) }

// Pins is the prefix of the refs that keep handed-over commits alive.
func (n Name) Pins() git.Ref { return git.Ref("refs/teamctl-work/" + n) }

// Saved is the prefix of the refs that keep work rescued from a member.
func (n Name) Saved(member MemberName) git.Ref {
	return git.Ref("refs/teamctl-saved/" + string(n) + "/" + string(member))
}

// ValidName reports whether a name is safe in a path, a ref and a command line.
func ValidName[T ~string](name T) bool {
	return name != "" && len(name) <= MaxNameLength && name[0] != '-' && name[0] != '_' &&
		strings.Trim(string(name), "abcdefghijklmnopqrstuvwxyz0123456789-_") == ""
}

// FoldName forgives letter case, space around the name and a leading @.
func FoldName(text string) string {
	return strings.ToLower(strings.TrimPrefix(strings.TrimSpace(text), "@"))
}

// ParseNamed checks a name as typed; what says which kind it is, in errors.
func ParseNamed[T ~string](what, text string) (T, error) {
	name := T(FoldName(text))
	if !ValidName(name) {
		return "", fail.BadName.Errorf("%q cannot be a %s", safetext.Excerpt(text, 60), what).
			Hintf("use 1 to %d of a-z, 0-9, - and _, starting with a letter or digit", MaxNameLength)
	}
	return name, nil
}

// ParseName checks a team's name.
func ParseName(text string) (Name, error) { return ParseNamed[Name]("team name", text) }

// ParseMemberType checks a member's type.
func ParseMemberType(text string) (MemberType, error) {
	return ParseNamed[MemberType]("member type", text)
}

// ParseMemberName checks the name of a new member.
func ParseMemberName(text string) (MemberName, error) {
	if FoldName(text) == "all" {
		return "", fail.BadName.Errorf(`"all" means everyone and cannot be a member's name`).Hintf("choose another name")
	}
	return ParseNamed[MemberName]("member name", text)
}

// ParseTaskID reads a task's number, with or without a leading #.
func ParseTaskID(text string) (TaskID, error) {
	id, err := strconv.ParseInt(strings.TrimPrefix(strings.TrimSpace(text), "#"), 10, 32)
	if err != nil || id < 1 {
		return 0, fail.BadTaskID.Errorf("%q is not a task number", safetext.Excerpt(text, 60)).Hintf("see the numbers with `teamctl task list`")
	}
	return TaskID(id), nil
}

// idAlphabet is Crockford's base 32, which sorts like the numbers it spells.
const idAlphabet = "0123456789abcdefghjkmnpqrstvwxyz"

const (
	idTimeLength   = 6
	idRandomLength = 8
)

func spell(digits []byte) string {
	text := make([]byte, len(digits))
	for i, digit := range digits {
		text[i] = idAlphabet[digit%32]
	}
	return string(text)
}

// RandomID makes an ID of so many characters.
func RandomID(length int) string {
	digits := make([]byte, length)
	_, _ = rand.Read(digits) // it never fails
	return spell(digits)
}

// NewMessageID starts with the time only so that messages of one moment share
// archive folders, which packs well. No order is ever taken from it.
func NewMessageID(now time.Time) MessageID {
	digits := make([]byte, idTimeLength)
	for i := range digits {
		digits[i] = byte(now.Unix() >> (5 * (idTimeLength - 1 - i)))
	}
	return MessageID(spell(digits) + RandomID(idRandomLength))
}

// Valid reports whether an ID has the right form.
func (id MessageID) Valid() bool {
	return len(id) == idTimeLength+idRandomLength && strings.Trim(string(id), idAlphabet) == ""
}

// ParseMessageID checks the form of a message's ID.
func ParseMessageID(text string) (MessageID, error) {
	id := MessageID(strings.ToLower(strings.TrimSpace(text)))
	if !id.Valid() {
		return "", fail.UnknownMessage.Errorf("%q is not a message ID", safetext.Excerpt(text, 60)).
			Hintf("find the ID with `teamctl log --grep TEXT`")
	}
	return id, nil
}

// SplitList splits lists such as "a,b" and "a, b".
func SplitList(values ...string) []string {
	return strings.FieldsFunc(strings.Join(values, ","), func(c rune) bool { return c == ',' || c == ' ' || c == ';' })
}

// BranchesOf lists the branches that teamctl names for a member, the usual one
// first. The others serve where a branch is named team or team/TEAM.
func (n Name) BranchesOf(member MemberName) []git.Branch {
	return []git.Branch{
		git.Branch(fmt.Sprintf("team/%s/%s", n, member)),
		git.Branch(fmt.Sprintf("team-%s/%s", n, member)),
		git.Branch(fmt.Sprintf("team-%s-%s", n, member)),
	}
}

// HiddenRef is the place for a team that is to stay out of a remote's branch list.
func (n Name) HiddenRef() git.Ref { return git.Ref("refs/teamctl/" + n) }

// JoinFlags is what a join must add to find the team at ref.
func (n Name) JoinFlags(ref git.Ref) string {
	if ref == n.Ref() || ref == n.HiddenRef() {
		return ""
	}
	return words.Command(" --ref %s", ref)
}

// FoldKey makes "Owned files", "owned-files" and "owned_files" one key.
func FoldKey(text string) string {
	return strings.Join(strings.FieldsFunc(FoldName(text), func(c rune) bool { return c == ' ' || c == '-' || c == '_' }), "_")
}

// LastingName tells a team from all others of its name. A finished team moves to
// it when a new one takes the name, and answers to it before that too.
func (c *Charter) LastingName() Name {
	return Name(fmt.Sprintf("%.*s-%.*s", MaxNameLength-1-lastingSuffix, c.Name, lastingSuffix, c.ID))
}

const lastingSuffix = 4

// MayLastAs reports whether a team of this name could have that LastingName.
func (n Name) MayLastAs(lasting Name) bool {
	stem := fmt.Sprintf("%.*s-", MaxNameLength-1-lastingSuffix, n)
	return len(lasting) == len(stem)+lastingSuffix && strings.HasPrefix(string(lasting), stem)
}
