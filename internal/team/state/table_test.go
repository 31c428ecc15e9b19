package state

import (
	"fmt"
	"slices"
	"testing"
)

func TestManyRecordsKeepTheirOrder(t *testing.T) {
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
			tx.Write(Tasks.OpenPath(id), fmt.Appendf(nil, "id = %d\nstatus = 'pending'\n", id))
		}
		return nil
	})
	team.must("lea", func(tx *Txn) error {
		open, err := Tasks.Open(tx.View)
		var got []TaskID
		for _, task := range open {
			got = append(got, task.ID)
		}
		if !slices.Equal(got, want) {
			t.Errorf("read tasks %v", got)
		}
		return err
	})
}
