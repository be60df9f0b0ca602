package cluster

import (
	"context"
	"errors"
)

func loadLive(context.Context, Source, Scope) (*State, error) {
	return nil, errors.New("this build reads only snapshots")
}
