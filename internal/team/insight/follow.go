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
				if !yield(e, nil) {
					return
				}
			}
			if v.Charter.Deleted() {
				return
			}
			f.Limit, f.After = 0, v.Bookmark()
			<-changed
			err = ctx.Err()
		}
		if ctx.Err() == nil {
			yield(nil, err)
		}
	}
}
