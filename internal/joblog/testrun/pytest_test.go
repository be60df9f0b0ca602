package testrun

import "testing"

func TestPytestSections(t *testing.T) {
	wantFollowed(t, `===== test session starts =====
tests/a.py::test_ok MARK
PASSED [ 50%]
tests/a.py::TestB::test_bad[x y] FAILED [100%]
===== FAILURES =====
_____ TestB.test_bad[x y] _____
>       call("MARK")
E       KeyError: 'a'

During handling of the above exception, another exception occurred:
E       TimeoutError: not ready
E       after 60 s
----- Captured stdout call -----
MARK
===== short test summary info =====
FAILED tests/a.py::TestB::test_bad[x y] - TimeoutErr...
===== 1 failed, 1 passed in 61.20s =====
MARK`, "TestB.test_bad[x y] (61.2s): TimeoutError: not ready after 60 s", inPassed, isQuoted, inFailed, outside)
}

func TestPytestSyntaxErrorShowsItsPlaceFirst(t *testing.T) {
	wantFollowed(t, "===== ERRORS =====\n_____ ERROR collecting a.py _____\nE     File \"a.py\", line 3\nE       x = = 1\nE   SyntaxError: invalid syntax\n",
		"ERROR collecting a.py: SyntaxError: invalid syntax")
}
