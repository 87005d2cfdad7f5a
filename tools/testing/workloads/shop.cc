// SPDX-License-Identifier: GPL-2.0
// A service with one slow function, which spends its time in libraries. It says when it is ready.
#include <iostream>
#include <sstream>
#include <string>
#include <vector>

#define FRAME __attribute__((noipa))

namespace shop {

FRAME long slow_discount(long price)
{
	std::ostringstream text;

	for (int code = 0; code < 100; code++)
		text << price / (code + 1.0);
	return text.str().size();
}

struct Cart {
	std::vector<long> prices;

	FRAME long total() const
	{
		long sum = 0;

		for (long price : prices)
			sum += price - slow_discount(price);
		return sum;
	}
};

FRAME std::string serve(long request)
{
	return std::to_string(Cart{ std::vector<long>(10, request) }.total());
}

}

int main()
{
	std::cout << "ready" << std::endl;
	for (long request = 0; !shop::serve(request).empty(); request++)
		continue;
}
