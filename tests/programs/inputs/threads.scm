;; Two threads compile regular expressions, which libc does with malloc, and a third keeps the
;; collector busy. The program exits under them.
(use-modules (ice-9 threads) (ice-9 regex))

(define (forever step)
  (call-with-new-thread (lambda () (while #t (step)))))

(define (find-code)
  (match:substring (string-match "(x|y)+z[0-9]{2,16}" "..xyxyz2468..")))

(forever find-code)
(forever find-code)
(forever (lambda () (make-vector 10000 #f)))
(usleep 200000)
(display (find-code))
(newline)
(exit 0)
