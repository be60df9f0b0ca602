package testrun

import "testing"

func TestGinkgoSpecs(t *testing.T) {
	wantFollowed(t, `Will run 2 of 2 specs
------------------------------
Gang stays pending
  MARK
• [12.031 seconds]
------------------------------
• [FAILED] [30.5 seconds]
Status [It] reports
  [FAILED] Expected
      <string>: a
  to equal
      <string>: MARK
  In [It] at: /src/a_test.go:31
------------------------------
Summarizing 1 Failure:
  [FAIL] Status [It] MARK
Ran 2 of 2 Specs in 42.1 seconds
MARK`, "Status [It] reports (30.5s): [FAILED] Expected <string>: a to equal <string>: MARK", inPassed, isQuoted, isQuoted, outside)
}
