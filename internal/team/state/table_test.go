package state

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestManyRecordsKeepTheirOrderAndUnknownFields(t *testing.T) {
	team := newMemory(t, "alice")
	const count, malformed = 300, 200
	var want []TaskID
	team.must("lea", func(tx *Txn) error {
		for id := TaskID(1); id <= count; id++ {
			if id == malformed {
				tx.Write(Tasks.OpenPath(id), []byte("not toml"))
				continue
			}
			want = append(want, id)
			tx.Write(Tasks.OpenPath(id), fmt.Appendf(nil, "id = %d\nstatus = 'pending'\nlater = %[1]d\n", id))
		}
		return nil
	})
	team.must("lea", func(tx *Txn) error {
		open, err := Tasks.Open(tx.View)
		var got []TaskID
		for _, task := range open {
			got = append(got, task.ID)
			Tasks.Put(tx, task)
			if stored, _ := tx.Snap.Read(Tasks.OpenPath(task.ID)); !strings.Contains(string(stored), fmt.Sprintf("later = %d\n", task.ID)) {
				t.Errorf("task %d lost a field:\n%s", task.ID, stored)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("read tasks %v", got)
		}
		return err
	})
}
