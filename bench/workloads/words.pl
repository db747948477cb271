# A few seconds of work for perl: hashes, regular expressions and sorting with a callback.
use strict;
use warnings;

for my $turn (1 .. 25) {
    my $text = join ' ', map { sprintf 'w%x', ($_ * 2654435761 + $turn) % 30011 } 1 .. 100_000;
    my %count;
    $count{$1}++ while $text =~ /(\w+)/g;
    (my $changed = $text) =~ s/([a-f]+)/\U$1/g;
    my @words = sort { $count{$b} <=> $count{$a} or $a cmp $b } keys %count;
    print "$words[0] ", length $changed, "\n";
}
