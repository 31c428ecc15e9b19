package state

import (
	"slices"
	"testing"
)

func TestARepeatKeepsWhatWasAskedApartFromTheFeedback(t *testing.T) {
	for _, asked := range []string{"", "People mistype.\n\nAdd remove."} {
		task := &Task{Description: asked, Summary: "Added it.\n\nDoubt: IDs are reused."}
		task.Description = task.DescribeAgain("Print it.\n\nAll: of it.", "0123456789012345678901234567890123456789")
		task.Description = task.DescribeAgain("In blue", "")
		first, feedback := task.Asked()
		if first != asked || !slices.Equal(feedback, []string{"Print it. All: of it.", "In blue"}) {
			t.Errorf("%q came back as %q, with %q", asked, first, feedback)
		}
	}
}
