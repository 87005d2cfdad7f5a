# SPDX-License-Identifier: GPL-2.0
# Work for the interpreter: formatting, regular expressions, hashes and sorting.
use strict;
use warnings;

my $text = join ' ', map { sprintf 'w%x', $_ * 7919 % 1009 } 1 .. 30000;
$text =~ s/(\d+)/reverse $1/ge;
my %counts;
$counts{$_}++ for split ' ', $text;
my @ranking = sort { $counts{$b} <=> $counts{$a} or $a cmp $b } keys %counts;
print "@ranking[0 .. 4]\n";
