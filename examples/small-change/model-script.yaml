turns:
  - shell: cat cart.py tests.py
  - ask: {question: 'Which way should a discounted total round?', header: Rounding, options: [Down, Up]}
  - branch: Which way should a discounted total round?
    cases:
      Down:
        - shell: |
            cat >> cart.py <<'END'


            def discounted(prices, percent):
                return total(prices) * (100 - percent) // 100
            END
            cat >> tests.py <<'END'

                def test_a_discount_rounds_down(self):
                    self.assertEqual(cart.discounted([250, 749], 10), 899)
            END
      Up:
        - shell: |
            cat >> cart.py <<'END'


            def discounted(prices, percent):
                return total(prices) - total(prices) * percent // 100
            END
            cat >> tests.py <<'END'

                def test_a_discount_rounds_up(self):
                    self.assertEqual(cart.discounted([250, 749], 10), 900)
            END
  - shell: python3 -m unittest 2>&1 | tail -1
  - say: 'I added `discounted`, with a test. The tests say: {{last_result}}'
  - shell: git add -A && git commit -qm "Add a discount to the cart" && git log --format=%s
  - say: It is committed.
