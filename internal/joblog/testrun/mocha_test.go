package testrun

import "testing"

func TestMocha(t *testing.T) {
	wantFollowed(t, `  1 failing

  1) port
       parses MARK:
     TypeError: a is not a function
      at Context.<anonymous> (test/a.js:4:9)
MARK`, "port: TypeError: a is not a function", isQuoted, outside)
}
