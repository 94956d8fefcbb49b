package widget

import "context"

// Revision numbers the states of whatever is read. An answer from another revision is read again.
type Revision int

// Query holds the answer to the latest of a series of questions. The zero Query has been asked nothing.
type Query[Q comparable, A any] struct {
	// Answer is the last one that arrived. It stays while the next is fetched, so that screens do not blink.
	Answer A
	// Err is why the latest read failed.
	Err error
	// Then, if set, is called when an answer has arrived.
	Then func()

	asked, answered      Q
	wasAsked, hasAnswer  bool
	revision, answeredAt Revision
	ticket               int
	cancel               context.CancelFunc
}

// Want makes sure that the question is answered at this revision, and is cheap to call after every event.
// A new question cancels the one before, whose reply is dropped. A new revision lets a running read finish
// first, or a store that keeps changing would never be shown.
func (q *Query[Q, A]) Want(r *Runner, question Q, revision Revision, read func(context.Context, Q) (A, error)) {
	if q.wasAsked && q.asked == question {
		if q.Loading() || q.revision == revision {
			return
		}
	} else {
		q.Err = nil
	}
	q.stop()
	q.asked, q.wasAsked, q.revision = question, true, revision
	ticket := q.ticket
	q.cancel = r.Read(func(ctx context.Context) Reply {
		answer, err := read(ctx, question)
		return func() {
			if ticket != q.ticket {
				return
			}
			if q.cancel, q.Err = nil, err; err != nil {
				return
			}
			q.Answer, q.answered, q.answeredAt, q.hasAnswer = answer, question, revision, true
			if q.Then != nil {
				q.Then()
			}
		}
	})
}

func (q *Query[Q, A]) stop() {
	q.ticket++
	if q.cancel != nil {
		q.cancel()
		q.cancel = nil
	}
}

// Abandon cancels any read, and goes back to the question that was answered last.
func (q *Query[Q, A]) Abandon() {
	q.stop()
	q.asked, q.revision = q.answered, q.answeredAt
}

// Reset cancels any read and forgets the question and the answer.
func (q *Query[Q, A]) Reset() {
	q.stop()
	*q = Query[Q, A]{Then: q.Then, ticket: q.ticket}
}

// Loading reports whether a read is running.
func (q *Query[Q, A]) Loading() bool { return q.cancel != nil }

// Ready reports whether there is an answer to show, if only to an earlier question.
func (q *Query[Q, A]) Ready() bool { return q.hasAnswer && q.Err == nil }

// Answers reports whether the answer is to this very question.
func (q *Query[Q, A]) Answers(question Q) bool { return q.Ready() && q.answered == question }

// Question returns what the answer is to.
func (q *Query[Q, A]) Question() Q { return q.answered }
