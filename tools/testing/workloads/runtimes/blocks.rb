# SPDX-License-Identifier: GPL-2.0
# usage: ruby blocks.rb SECONDS
# Blocks that C calls, regular expressions, and exceptions, which leave by longjmp().
def words(round)
  found = (1..50).map { |i| ((round + i) * 7919 % 1009).to_s(16).sub(/a+/, '-') }
  raise ArgumentError, found.sort { |a, b| b <=> a }.first
rescue ArgumentError => e
  e.message.size
end

sum = 0
finish = Time.now + Integer(ARGV[0])
while Time.now < finish
  500.times { |i| sum += (sum * 31 ^ i) & 0xffff }
  sum += words(sum % 1000)
end
puts sum
