package progress

import (
	"slices"

	"teamctl/internal/safetext"
	"teamctl/internal/team/state"
	"teamctl/internal/words"
)

// awaitVerdict gives the stage of a pending task that nobody may claim before a verdict.
func (r *records) awaitVerdict(item *Item) {
	awaited := item.Task.Awaits
	at := slices.IndexFunc(r.reviews, func(review *state.Request) bool { return review.ID == awaited })
	if at >= 0 {
		r.underReview(item, r.reviews[at])
		return
	}
	item.Stage, item.Why = Proposed, words.Sprintf("%s has proposed it, and it waits for the lead's approval", item.Task.CreatedBy)
	item.Hint, item.Occasion = HowToJudge(awaited), string(awaited)
}

// reviewOf returns the open review of any of the work, or nil.
func (r *records) reviewOf(work []*state.Handover) *state.Request {
	at := slices.IndexFunc(r.reviews, func(review *state.Request) bool { return slices.ContainsFunc(work, review.Covers) })
	if at < 0 {
		return nil
	}
	return r.reviews[at]
}

func (r *records) underReview(item *Item, review *state.Request) {
	item.Stage, item.Why, item.Review = InReview, "it "+r.v.Charter.Wait(review), review
	if r.v.Charter.WaitsForLead(review) {
		item.Stage, item.Hint, item.Occasion = NeedsVerdict, HowToJudge(review.ID), string(review.ID)
	}
}

// standIn is the task of an item that is no task's.
func standIn(subject string) *state.Task {
	return &state.Task{Subject: subject, Status: state.Completed}
}

const wholeChange = "the whole change"

// yieldReviews comes last, and is told whether all before it is settled.
func (r *records) yieldReviews(settled bool, yield func(*Item, error) bool) error {
	items, err := r.ofReviewsWithoutWork()
	if settled && len(items) == 0 && err == nil {
		items, err = r.ofWholeChange()
	}
	for _, item := range items {
		if err != nil || !yield(item, nil) {
			break
		}
	}
	return err
}

// ofReviewsWithoutWork lists the reviews that hold no handover and no open task, as that of a task that has changed nothing.
func (r *records) ofReviewsWithoutWork() (items []*Item, err error) {
	for _, review := range r.reviews {
		item := &Item{}
		switch {
		case len(review.Review.Work) > 0 || review.Review.Withheld != nil:
			continue
		case review.Review.Whole:
			item.Task = standIn(wholeChange)
		case review.Task == 0:
			item.Task = standIn("commits without a task")
		default:
			item.Task, err = r.v.Task(review.Task)
		}
		if err != nil {
			return nil, err
		}
		r.underReview(item, review)
		items = append(items, item)
	}
	return items, nil
}

// ofWholeChange lists what is left once all else is settled: the reviewer's look at the whole, or what it still misses.
func (r *records) ofWholeChange() (items []*Item, err error) {
	if !r.v.Charter.Policy.Review {
		return nil, nil
	}
	due, err := r.v.WholeReviewDue()
	if due || err != nil {
		return []*Item{{Task: standIn(wholeChange), Stage: InReview, Why: "the reviewer has yet to read it against the plan"}}, err
	}
	missing, err := r.v.StillMissing()
	for _, x := range missing {
		items = append(items, &Item{
			Task: standIn(safetext.Excerpt(x.Text, 300)), Stage: Missing, Why: "the reviewer still misses it, after one round of tasks",
			Hint:     words.Sprintf("add a task for it with `teamctl task add SUBJECT`, or run `teamctl findings resolve %d --dismiss --note TEXT`", x.ID),
			Occasion: words.Sprintf("finding %d", x.ID),
		})
	}
	return items, err
}

// Subject says what the item is, also if it is no task.
func (item *Item) Subject() string {
	if item.Task == nil {
		return safetext.Excerpt(item.Work[0].Summary, 120)
	}
	return item.Task.Subject
}
