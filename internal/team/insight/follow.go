package insight

import (
	"context"
	"iter"

	"teamctl/internal/team/state"
)

// Follow yields what Log would return, and then each later entry once, as it is
// made. It ends without an error when ctx does, or when the team is deleted.
func Follow(ctx context.Context, s Session, f LogFilter) iter.Seq2[*state.Entry, error] {
	return func(yield func(*state.Entry, error) bool) {
		ctx, stop := context.WithCancel(ctx)
		defer stop()
		changed, err := s.Bus().Watch(ctx)
		// Queued entries stay on top of the log while others are confirmed
		// beneath them, so only a confirmed one can mark the place.
		queued := map[state.OpID]bool{}
		for read := s.ReadAny; err == nil; read = s.ReadLocalAny {
			var v *state.View
			var entries []*state.Entry
			if v, err = read(ctx); err == nil {
				entries, err = log(ctx, v, f)
			}
			if err != nil {
				break
			}
			for _, e := range entries {
				if !queued[e.ID] && !yield(e, nil) {
					return
				}
			}
			if v.Charter.Deleted() {
				return
			}
			f.Limit = 0
			if f.After, err = newestConfirmed(v, queued); err == nil {
				<-changed
				err = ctx.Err()
			}
		}
		if ctx.Err() == nil {
			yield(nil, err)
		}
	}
}

// newestConfirmed also notes the queued operations above that entry.
func newestConfirmed(v *state.View, queued map[state.OpID]bool) (state.OpID, error) {
	for e, err := range v.History() {
		if err != nil {
			return "", err
		}
		if !e.Queued && e.ID != "" {
			return e.ID, nil
		}
		queued[e.ID] = true
	}
	return "", nil
}
