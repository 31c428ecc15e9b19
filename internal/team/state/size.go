package state

// Size is a planner's estimate of a task. It is empty if there is none.
type Size string

// The sizes of a task.
const (
	SmallTask  Size = "small" // a few edits
	MediumTask Size = "medium"
	LargeTask  Size = "large"
)

// Minutes is roughly how long an agent takes. Only the ratios matter. A task of unknown size counts as medium.
func (s Size) Minutes() int {
	switch s {
	case SmallTask:
		return 1
	case LargeTask:
		return 12
	}
	return 4
}
