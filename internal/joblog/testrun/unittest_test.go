package testrun

import "testing"

func TestUnittest(t *testing.T) {
	wantFollowed(t, `test_ok (e2e.T.test_ok) ... MARK
ok
test_bad (e2e.T.test_bad) ... MARK
FAIL
======================================================================
FAIL: test_bad (e2e.T.test_bad)
----------------------------------------------------------------------
Traceback (most recent call last):
  File "e2e.py", line 20, in test_bad
    self.assertEqual(a, "MARK")
AssertionError: 1 != 2
----------------------------------------------------------------------
Ran 2 tests in 3.1s
MARK`, "test_bad (e2e.T.test_bad): AssertionError: 1 != 2", inPassed, inFailed, isQuoted, outside)
}
