package spark

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/beltran/gohive/hiveserver"
)

// Exec runs statements in turn. If the context ends, the one in hand is cancelled on the server.
func (s *Session) Exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if err := s.Query(ctx, statement, nil); err != nil {
			return err
		}
	}
	return nil
}

// Query is Exec for one statement, with a call of visit for each row.
func (s *Session) Query(ctx context.Context, statement string, visit func(*Row)) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	defer func() {
		var refusal *Refusal
		if errors.As(err, &refusal) {
			refusal.statement = s.censored(statement)
		}
		if err != nil && ctx.Err() != nil {
			err = ctx.Err()
		}
	}()
	started, err := call(s, s.client.ExecuteStatement, &hiveserver.TExecuteStatementReq{SessionHandle: s.handle, Statement: statement, RunAsync: true})
	if err != nil {
		return err
	}
	operation := started.GetOperationHandle()
	if operation == nil {
		return s.newRefusal("")
	}
	defer func() {
		_, _ = call(s, s.client.CloseOperation, &hiveserver.TCloseOperationReq{OperationHandle: operation})
	}()
	if err := s.await(ctx, operation); err != nil || visit == nil {
		return err
	}
	return s.fetch(ctx, operation, visit)
}

type reply interface{ GetStatus() *hiveserver.TStatus }

// call makes one exchange. It takes no context, as one that was cut short would leave the connection unusable.
func call[Request any, Reply reply](s *Session, send func(context.Context, Request) (Reply, error), request Request) (answer Reply, err error) {
	if s.lost != nil {
		return answer, s.lost
	}
	_ = s.conn.SetDeadline(time.Now().Add(replyWait))
	if answer, err = send(context.Background(), request); err != nil {
		s.lost = fmt.Errorf("lost the connection to the warehouse at %s (%w); try again once its Thrift server is up", s.server.Address, rootCause(err))
		return answer, s.lost
	}
	return answer, s.refusal(answer.GetStatus())
}

func (s *Session) await(ctx context.Context, operation *hiveserver.TOperationHandle) error {
	const mostSilentPolls = 40
	silentPolls := 0
	for pause := time.Millisecond; ctx.Err() == nil; pause = min(2*pause, time.Second/4) {
		next := time.After(pause) // a server that holds the poll has already waited
		status, err := call(s, s.client.GetOperationStatus, &hiveserver.TGetOperationStatusReq{OperationHandle: operation})
		if err != nil {
			return err
		}
		switch state := status.GetOperationState(); state {
		case hiveserver.TOperationState_FINISHED_STATE:
			return nil
		case hiveserver.TOperationState_INITIALIZED_STATE, hiveserver.TOperationState_PENDING_STATE, hiveserver.TOperationState_RUNNING_STATE:
		case hiveserver.TOperationState_ERROR_STATE:
			// Spark sets the state a moment before it records the cause.
			if silentPolls++; status.GetErrorMessage() != "" || silentPolls > mostSilentPolls {
				return s.newRefusal(status.GetErrorMessage())
			}
		default:
			return s.newRefusal(fmt.Sprintf("the statement was stopped (%s)\n%s", state, status.GetErrorMessage()))
		}
		select {
		case <-next:
		case <-ctx.Done():
		}
	}
	_, _ = call(s, s.client.CancelOperation, &hiveserver.TCancelOperationReq{OperationHandle: operation})
	return ctx.Err()
}

func (s *Session) fetch(ctx context.Context, operation *hiveserver.TOperationHandle, visit func(*Row)) error {
	const batchRows = 10_000
	request := &hiveserver.TFetchResultsReq{OperationHandle: operation, Orientation: hiveserver.TFetchOrientation_FETCH_NEXT, MaxRows: batchRows}
	for ctx.Err() == nil {
		batch, err := call(s, s.client.FetchResults, request)
		if err != nil {
			return err
		}
		if batch.Results == nil || len(batch.Results.Columns) == 0 {
			return errShape
		}
		// HasMoreRows is always false, so the end is an empty batch.
		row := Row{columns: batch.Results.Columns}
		count, err := row.batchSize()
		if count == 0 {
			return err
		}
		for ; row.index < count; row.index++ {
			if visit(&row); row.err != nil {
				return row.err
			}
		}
	}
	return ctx.Err()
}

var errShape = errors.New("the warehouse answered with other columns than were asked for; is it Spark's Thrift server?")

// Row is one row of a result, whose first column is a STRING or a BIGINT. A null reads as the zero value.
// Reading a column as the wrong type fails the query.
type Row struct {
	columns []*hiveserver.TColumn
	index   int
	err     error
}

func (r *Row) batchSize() (int, error) {
	switch first := r.columns[0]; {
	case first.IsSetStringVal():
		return len(first.StringVal.Values), nil
	case first.IsSetI64Val():
		return len(first.I64Val.Values), nil
	}
	return 0, errShape
}

// Text reads a STRING.
func (r *Row) Text(column int) string {
	if column >= len(r.columns) || !r.columns[column].IsSetStringVal() || r.index >= len(r.columns[column].StringVal.Values) {
		r.err = errShape
		return ""
	}
	return r.columns[column].StringVal.Values[r.index]
}

// Int reads a BIGINT.
func (r *Row) Int(column int) int64 {
	if column >= len(r.columns) || !r.columns[column].IsSetI64Val() || r.index >= len(r.columns[column].I64Val.Values) {
		r.err = errShape
		return 0
	}
	return r.columns[column].I64Val.Values[r.index]
}
